#pragma once

#include <future>
#include <string>
#include <vector>

#include "journal/local_journal.h"

namespace tusk::journal {

using Records = std::vector<std::string>;

inline absl::Status Await(Writer& writer, TxId id) {
  auto outcome = std::make_shared<std::promise<absl::Status>>();
  writer.WhenCommitted(id, [outcome](const absl::Status& status) { outcome->set_value(status); });
  return outcome->get_future().get();
}

inline absl::Status Commit(Writer& writer, std::string_view record) {
  return Await(writer, writer.Append(record));
}

inline RecordSink Into(Records& records) {
  return [&records](std::string_view record) {
    records.emplace_back(record);
    return absl::OkStatus();
  };
}

inline absl::Status Snapshot(Log& log, TxId id, const Records& records) {
  return log.WriteSnapshot(id, [&](const RecordSink& sink) {
    for (const std::string& record : records) RETURN_IF_ERROR(sink(record));
    return absl::OkStatus();
  });
}

// The newest snapshot's records, and then the log's.
inline absl::StatusOr<Records> Load(Log& log) {
  Records records;
  ASSIGN_OR_RETURN(const std::vector<TxId> snapshots, log.Snapshots());
  const TxId base = snapshots.empty() ? 0 : snapshots.front();
  if (base > 0) RETURN_IF_ERROR(log.ReadSnapshot(base, Into(records)));
  RETURN_IF_ERROR(log.ReadFrom(base + 1)->ReadThrough(log.committed(), Into(records)));
  return records;
}

}  // namespace tusk::journal
