#include "mapreduce/streaming/combiner.h"

#include <algorithm>

#include "common/keys/streaming.h"
#include "mapreduce/streaming/aggregate.h"
#include "mapreduce/streaming/records.h"
#include "mapreduce/streaming/script.h"

namespace tusk::streaming {
namespace {

using mapreduce::SortedRecords;
using Spill = mapreduce::SortBuffer::Spill;

// A script may print its keys in any order, so they are sorted again, a batch at a time.
class Resorter {
 public:
  explicit Resorter(const Spill& spill) : spill_(spill) {}

  void Add(const Record& record) {
    constexpr size_t kBatchBytes = 4 * kMiB;
    offsets_.push_back(bytes_.size());
    bytes_.resize(bytes_.size() + record.MaxEncodedSize());
    bytes_.resize(record.Encode(bytes_.data() + offsets_.back()) - bytes_.data());
    if (bytes_.size() >= kBatchBytes) Flush();
  }

  void Flush() {
    if (offsets_.empty()) return;
    const auto key_at = [this](size_t offset) { return Record::Decode(&bytes_[offset]).key; };
    if (!std::ranges::is_sorted(offsets_, {}, key_at))
      std::ranges::stable_sort(offsets_, {}, key_at);
    if (key_at(offsets_.front()) < last_key_) spill_.end_run();
    for (const size_t offset : offsets_) spill_.writer.Add(Record::Decode(&bytes_[offset]));
    last_key_ = key_at(offsets_.back());
    offsets_.clear();
    bytes_.clear();
  }

 private:
  const Spill& spill_;
  std::string bytes_;
  std::vector<size_t> offsets_;
  std::string last_key_;
};

// A combiner prints as a reducer does, but its keys are the mapper's. They span several of its
// fields only if the mapper has the same separator.
LineSplitter CombinerSplitter(const Configuration& configuration) {
  const std::string separator = configuration.Get(keys::kStreamReduceOutputSeparator);
  const bool is_mappers = separator == configuration.Get(keys::kStreamMapOutputSeparator);
  return {separator, is_mappers ? configuration.Get(keys::kStreamMapKeyFields) : 1};
}

void CombineByScript(const std::string& command, Context& context, SortedRecords& records,
                     const Spill& spill) {
  const Configuration& configuration = context.configuration();
  Shuffling shuffling(configuration);
  const std::string separator = configuration.Get(keys::kStreamReduceInputSeparator);
  const LineSplitter splitter = CombinerSplitter(configuration);
  Resorter resorter(spill);
  const auto take = [&](std::string_view line) {
    const Record record = splitter.Split(line);
    if (shuffling.PartitionOf(record.key, context.facts().reduces) != spill.partition) {
      ThrowInvalid(
          "the combiner printed the key '{}', which it was not given; a combiner must keep "
          "the mapper's keys",
          record.key);
    }
    resorter.Add(shuffling.Pack(record));
  };
  Script script(command, context);
  for (Record packed; records.Next(packed);) {
    const Record record = shuffling.Unpack(packed);
    script.Send(take, record.key, std::string_view(separator), record.value);
  }
  script.Finish(take);
  resorter.Flush();
}

void CombineByAggregate(Shuffling& shuffling, SortedRecords& records, const Spill& spill) {
  Record packed;
  for (bool has_more = records.Next(packed); has_more;) {
    const std::string_view key =
        shuffling.Unpack(packed).key;  // The sort buffer outlasts this call.
    Aggregator aggregator(key);
    do {
      if (aggregator.is_combinable()) {
        aggregator.Add(shuffling.Unpack(packed).value);
      } else {
        spill.writer.Add(packed);
      }
    } while ((has_more = records.Next(packed)) && shuffling.Unpack(packed).key == key);
    if (aggregator.is_combinable()) spill.writer.Add(shuffling.Pack({key, aggregator.Report()}));
  }
}

}  // namespace

mapreduce::SortBuffer::Combiner MakeCombiner(std::string command, Context& context) {
  if (command == kAggregate)
    return std::bind_front(CombineByAggregate, Shuffling(context.configuration()));
  return std::bind_front(CombineByScript, std::move(command), std::ref(context));
}

}  // namespace tusk::streaming
