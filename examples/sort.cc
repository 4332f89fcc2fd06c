#include <string>
#include <string_view>

#include "examples.h"
#include "mapreduce/formats/sequence_file.h"
#include "mapreduce/job.h"

namespace {

constexpr char kKeyClass[] = "mapreduce.job.output.key.class";
constexpr char kValueClass[] = "mapreduce.job.output.value.class";

// The lines in the order of their bytes, across all the output files.
struct SortLines : tusk::Job<std::string, tusk::Null> {
  static constexpr int kReduces = tusk::kAutoReduces;
  static constexpr bool kTotalOrder = true;

  void Map(std::string_view line, auto& out) { out.Emit(line); }
};

// The records of SequenceFiles of any classes, by key. They are never deserialized.
struct SortRecords : tusk::Job<tusk::Encoded, tusk::Encoded> {
  // Refuses a file whose classes are not those of the output.
  struct Input : tusk::SequenceInput<tusk::Encoded, tusk::Encoded> {
    explicit Input(const tusk::InputFile& file) : SequenceInput(file) {
      if (header().key_class != file.configuration.Find(kKeyClass) ||
          header().value_class != file.configuration.Find(kValueClass)) {
        tusk::ThrowInvalid("it holds {} and {}, unlike the first file; sort them apart",
                           header().key_class, header().value_class);
      }
    }
  };
  using Output = tusk::SequenceOutput;
  static constexpr int kReduces = tusk::kAutoReduces;
  static constexpr bool kTotalOrder = true;

  void Setup() { order = tusk::OrThrow(tusk::io::ComparatorNamed(context().Setting(kKeyClass))); }
  void Map(tusk::Encoded key, tusk::Encoded value, auto& out) { out.Emit(key, value); }
  int Compare(tusk::Encoded a, tusk::Encoded b) const { return order(a.bytes, b.bytes); }

  tusk::io::RawComparator order = nullptr;
};

// Of the first file that is not empty, if it is a SequenceFile.
std::optional<tusk::io::SequenceHeader> FirstHeader(tusk::Driver& driver,
                                                    const std::string& inputs) {
  for (const tusk::fs::Location& file : driver.FilesOf(inputs, SortRecords::Input::kFileInFolder)) {
    const auto reader = tusk::OrThrow(file.fs->Open(file.path));
    std::string start(tusk::io::kSequenceMagic.size(), '\0');
    if (tusk::OrThrow(reader->ReadAt(0, start)) == 0) continue;
    if (start != tusk::io::kSequenceMagic) break;
    return tusk::OrThrow(tusk::io::SequenceReader::Open(*reader, file.Uri())).header();
  }
  return std::nullopt;
}

}  // namespace

void RunSort(tusk::Driver& driver) {
  const std::vector<std::string>& args = driver.Arguments("INPUT... OUTPUT", 2, SIZE_MAX);
  const std::string inputs = fmt::format("{}", fmt::join(args.begin(), args.end() - 1, ","));
  const std::optional<tusk::io::SequenceHeader> header = FirstHeader(driver, inputs);
  if (!header) return tusk::RunOne<SortLines>(driver);
  tusk::OrThrow(tusk::WithContext(tusk::io::ComparatorNamed(header->key_class).status(),
                                  "cannot sort {}", inputs));
  tusk::Submission<SortRecords>(driver)
      .Input(inputs)
      .Output(args.back())
      .Set(kKeyClass, header->key_class)
      .Set(kValueClass, header->value_class)
      .Run();
}
