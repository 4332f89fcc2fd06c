#include "mapreduce/streaming/records.h"

#include "common/keys/streaming.h"
#include "mapreduce/streaming/formats.h"

namespace tusk::streaming {

Shuffling::Shuffling(const Configuration& configuration) {
  const std::string separator = configuration.Get(keys::kKeyFieldSeparator);
  const std::string partitioner = configuration.Get(keys::kStreamPartitioner);
  if (SimpleName(partitioner) == "KeyFieldBasedPartitioner") {
    const int64_t count = configuration.Get(keys::kPartitionerFieldCount);
    partitioner_.emplace(
        count > 0 ? fmt::format("-k1,{}", count) : configuration.Get(keys::kPartitionerFields),
        separator);
  } else if (SimpleName(partitioner) != "HashPartitioner") {
    ThrowInvalid(
        "the partitioner {} is Java code, which Tusk does not run; it has HashPartitioner "
        "and KeyFieldBasedPartitioner",
        partitioner);
  }
  const std::string comparator = configuration.Get(keys::kStreamComparator);
  if (SimpleName(comparator) == "KeyFieldBasedComparator") {
    order_.emplace(configuration.Get(keys::kComparatorFields), separator);
    if (order_->empty()) order_.reset();
  } else if (!comparator.empty()) {
    ThrowInvalid(
        "the comparator {} is Java code, which Tusk does not run; it has "
        "KeyFieldBasedComparator",
        comparator);
  }
}

int Shuffling::PartitionOf(std::string_view key, int reduces) const {
  if (reduces == 1) return 0;
  const uint32_t hash = partitioner_ ? partitioner_->Hash(key) : io::Text{key}.Hash();
  return mapreduce::PartitionOfHash(hash, reduces);
}

Record Shuffling::PackInOrder(const Record& record) {
  key_.clear();
  if (order_) order_->AppendSortKey(record.key, key_);
  if (value_.size() < record.MaxEncodedSize()) value_.resize(record.MaxEncodedSize());
  return {key_, {value_.data(), record.Encode(value_.data())}};
}

}  // namespace tusk::streaming
