#include "mapreduce/sort/sort_buffer.h"

#include "common/keys/mapreduce.h"
#include "common/text.h"
#include "mapreduce/api/failure.h"

namespace tusk::mapreduce {

SortBuffer::SortBuffer(size_t bytes, int partitions, shuffle::RunWriter& writer, KeyOrder order,
                       Combiner combiner)
    : partitions_(partitions),
      writer_(writer),
      order_(std::move(order)),
      combiner_(std::move(combiner)),
      arena_(bytes),
      records_end_(arena_.data()),
      entries_end_(reinterpret_cast<SortEntry*>(arena_.data()) + bytes / sizeof(SortEntry)),
      first_entry_(entries_end_) {}

void SortBuffer::MakeRoomFor(const shuffle::Record& record) {
  Spill();
  if (!HasRoomFor(record)) {
    ThrowInvalid("a record of {} does not fit the sort buffer of {}; raise {} and {}",
                 FormatBytes(static_cast<int64_t>(record.MaxEncodedSize())),
                 FormatBytes(static_cast<int64_t>(arena_.size())), keys::kMapMemoryMb.name(),
                 keys::kSortMb.name());
  }
}

void SortBuffer::Spill() {
  std::span<SortEntry> entries(std::exchange(first_entry_, entries_end_), entries_end_);
  records_end_ = arena_.data();
  if (entries.empty()) return;
  SortEntries(entries, entries.data() - entries.size(), arena_.data(), partitions_, order_);
  while (!entries.empty()) {
    const uint32_t partition = entries[0].partition;
    const size_t count =
        std::ranges::upper_bound(entries, partition, {}, &SortEntry::partition) - entries.begin();
    SortedRecords records(arena_.data(), entries.first(count));
    entries = entries.subspan(count);
    if (combiner_) {
      combiner_(records, writer_);
    } else {
      for (shuffle::Record record; records.Next(record);) writer_.Add(record);
    }
    pb::RunExtent run = writer_.EndRun();
    run.set_partition(static_cast<int32_t>(partition));
    if (run.length() > 0) *index_.add_runs() = std::move(run);
  }
  OrThrow(writer_.Flush());
}

pb::MapOutputIndex SortBuffer::Finish() {
  Spill();
  return std::move(index_);
}

}  // namespace tusk::mapreduce
