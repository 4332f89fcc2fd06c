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
  SpillAll();
  if (!HasRoomFor(record)) {
    ThrowInvalid("a record of {} does not fit the sort buffer of {}; raise {} and {}",
                 FormatBytes(static_cast<int64_t>(record.MaxEncodedSize())),
                 FormatBytes(static_cast<int64_t>(arena_.size())), keys::kMapMemoryMb.name(),
                 keys::kSortMb.name());
  }
}

void SortBuffer::SpillAll() {
  std::span<SortEntry> entries(std::exchange(first_entry_, entries_end_), entries_end_);
  records_end_ = arena_.data();
  if (entries.empty()) return;
  SortEntries(entries, entries.data() - entries.size(), arena_.data(), partitions_, order_);
  while (!entries.empty()) {
    const auto partition = static_cast<int>(entries[0].partition);
    const size_t count =
        std::ranges::upper_bound(entries, entries[0].partition, {}, &SortEntry::partition) -
        entries.begin();
    SortedRecords records(arena_.data(), entries.first(count));
    entries = entries.subspan(count);
    if (combiner_) {
      combiner_(records, {partition, writer_, [&] { EndRun(partition); }});
    } else {
      for (shuffle::Record record; records.Next(record);) writer_.Add(record);
    }
    EndRun(partition);
  }
  OrThrow(writer_.Flush());
}

void SortBuffer::EndRun(int partition) {
  pb::RunExtent run = writer_.EndRun();
  run.set_partition(partition);
  if (run.length() > 0) *index_.add_runs() = std::move(run);
}

pb::MapOutputIndex SortBuffer::Finish() {
  SpillAll();
  return std::move(index_);
}

}  // namespace tusk::mapreduce
