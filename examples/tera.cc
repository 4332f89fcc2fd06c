// TeraGen, TeraSort and TeraValidate, with the records of the Sort Benchmark's gensort.
#include <array>
#include <string>
#include <string_view>

#include "common/crc.h"
#include "common/text.h"
#include "examples.h"
#include "mapreduce/formats/binary.h"
#include "mapreduce/job.h"

namespace {

using Wide = __uint128_t;

constexpr size_t kRecordBytes = 100;
constexpr size_t kKeyBytes = 10;

tusk::Settings TeraDefaults() {
  return {{"fixedlengthinputformat.record.length", std::to_string(kRecordBytes)}};
}

// Keys and values end to end, with nothing between.
class RawOutput {
 public:
  explicit RawOutput(const tusk::OutputFile& file) : file_(file.CreateCompressed()) {}

  void Write(std::string_view key, std::string_view value) {
    buffer_.append(key).append(value);
    if (buffer_.size() >= 256 * tusk::kKiB) Flush();
  }
  void Close() {
    Flush();
    tusk::OrThrow(file_->Close());
  }

 private:
  void Flush() {
    tusk::OrThrow(file_->Write(buffer_));
    buffer_.clear();
  }

  std::unique_ptr<tusk::fs::Writer> file_;
  std::string buffer_;
};

// x -> multiplier * x + increment, modulo 2^128.
struct Step {
  Wide From(Wide x) const { return multiplier * x + increment; }

  Wide multiplier = Wide{0x2360ED051FC65DA4} << 64 | 0x4385DF649FCCF645;
  Wide increment = Wide{0x4A696D4772617952} << 64 | 0x4950202020202001;
};

Wide RandomAfter(uint64_t steps) {
  Wide random = 0;
  for (Step step; steps != 0; steps >>= 1) {
    if ((steps & 1) != 0) random = step.From(random);
    step = {step.multiplier * step.multiplier, step.From(step.increment)};
  }
  return random;
}

char HexDigit(Wide number, int from_left) {
  return "0123456789ABCDEF"[static_cast<int>(number >> (124 - 4 * from_left)) & 15];
}

struct TeraGen : tusk::Job<std::string, std::string> {
  using Input = tusk::NumberInput;
  using Output = RawOutput;
  static constexpr int kReduces = 0;

  void Setup() { checksum = &context().Counter("TeraGen", "CHECKSUM"); }
  void Map(int64_t row, auto& out) {
    random = Step().From(row == next_row ? random : RandomAfter(row));
    next_row = row + 1;
    std::array<char, kRecordBytes> record;
    char* to = record.data();
    for (size_t i = 0; i < kKeyBytes; ++i) *to++ = static_cast<char>(random >> (120 - 8 * i));
    to = std::copy_n("\x00\x11", 2, to);
    for (int i = 0; i < 32; ++i) *to++ = HexDigit(row, i);
    to = std::copy_n("\x88\x99\xAA\xBB", 4, to);
    for (int i = 20; i < 32; ++i) to = std::fill_n(to, 4, HexDigit(random, i));
    std::copy_n("\xCC\xDD\xEE\xFF", 4, to);
    const std::string_view bytes(record.data(), record.size());
    *checksum += tusk::Crc32(bytes);
    out.Emit(bytes, "");
  }

  int64_t* checksum = nullptr;
  int64_t next_row = -1;
  Wide random = 0;
};

struct TeraSort : tusk::Job<std::string, std::string> {
  using Input = tusk::FixedLengthInput;
  using Output = RawOutput;
  static constexpr int kReduces = tusk::kAutoReduces;
  static constexpr bool kTotalOrder = true;
  static tusk::Settings Defaults() { return TeraDefaults(); }

  void Map(std::string_view record, auto& out) {
    out.Emit(record.substr(0, kKeyBytes), record.substr(kKeyBytes));
  }
};

// Each map checks its own records. It emits where they lie, with their first key, last key and
// checksum, for the reduce to check the joins.
using Place = std::tuple<std::string, int64_t>;
using Stretch = std::tuple<std::string, std::string, int64_t>;

struct TeraValidate : tusk::Job<Place, Stretch, std::string, std::string> {
  using Input = tusk::FixedLengthInput;
  static tusk::Settings Defaults() { return TeraDefaults(); }

  void Map(int64_t offset, std::string_view record, auto& out) {
    const std::string_view key = record.substr(0, kKeyBytes);
    if (offset != next_offset) {
      CleanupMap(out);
      place = {context().input()->uri, offset};
      first = last = key;
    }
    if (key < last) tusk::ThrowInvalid("the record is out of order");
    last = key;
    checksum += tusk::Crc32(record);
    next_offset = offset + std::ssize(record);
  }
  void CleanupMap(auto& out) {
    if (!first.empty()) out.Emit(place, {first, last, std::exchange(checksum, 0)});
  }

  void Reduce(const auto& where, auto& stretches, auto& /*out*/) {
    for (const auto& [begin, end, sum] : stretches) {
      if (begin < last) {
        tusk::ThrowInvalid("the record at byte {} of {} is out of order", get<1>(where),
                           get<0>(where));
      }
      last = end;
      total += sum;
    }
  }
  void CleanupReduce(auto& out) const { out.Emit("checksum", fmt::format("{:x}", total)); }

  Place place;
  int64_t next_offset = -1;
  std::string first;
  std::string last;
  int64_t checksum = 0;
  Wide total = 0;
};

// Such as 1000, 10k, 50m, 1b or 1t.
int64_t ParseRows(std::string_view text) {
  constexpr std::string_view kSuffixes = "kmbt";
  const size_t suffix = text.empty() ? std::string_view::npos : kSuffixes.find(text.back());
  const std::string zeros(3 * (suffix + 1), '0');
  const std::optional<int64_t> rows =
      tusk::ParseInt(std::string(text.substr(0, text.size() - (zeros.empty() ? 0 : 1))) + zeros);
  if (!rows || *rows < 0)
    tusk::ThrowInvalid("'{}' is not a number of rows, such as 1000 or 50m", text);
  return *rows;
}

}  // namespace

void RunTeraGen(tusk::Driver& driver) {
  const std::vector<std::string>& args = driver.Arguments("ROWS OUTPUT", 2, 2);
  tusk::Submission<TeraGen>(driver).Generate(ParseRows(args[0])).Output(args[1]).Run();
}

void RunTeraSort(tusk::Driver& driver) { tusk::RunOne<TeraSort>(driver); }

void RunTeraValidate(tusk::Driver& driver) {
  const std::vector<std::string>& args = driver.Arguments("INPUT OUTPUT", 2, 2);
  tusk::Submission<TeraValidate>(driver)
      .Input(args[0])
      .Output(args[1])
      .Set("mapreduce.job.reduces", "1")
      .Run();
}
