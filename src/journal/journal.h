// The durable log in which a daemon keeps its state: numbered records, and snapshots of the state
// that a prefix of them builds. Records are opaque here.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/errors.h"

namespace tusk::journal {

// Records are numbered from 1, without gaps.
using TxId = int64_t;
// Each writer of a log has a higher epoch than all before it.
using Epoch = int64_t;

// Takes one record, which is valid during the call. An error stops the reading or writing.
using RecordSink = std::function<absl::Status(std::string_view record)>;
// Gives a sink all of some records.
using RecordSource = std::function<absl::Status(const RecordSink&)>;

// The one writer of a log. Thread-safe. Once it is deposed or its storage has failed, it commits
// nothing more: its owner discards what it built on uncommitted records, and reloads.
class Writer {
 public:
  using Done = std::function<void(const absl::Status&)>;

  // Commits what was appended, if it can, and calls every waiting `done`.
  virtual ~Writer() = default;

  virtual Epoch epoch() const = 0;

  // Buffers a copy of `record` and returns its id. Never waits for the disk.
  virtual TxId Append(std::string_view record) = 0;

  // Calls `done` with success once every record through `id` would survive power loss, provided
  // that this was still the writer at some time since this call. Otherwise with kStandby or the
  // storage's error, and the records may or may not survive. Concurrent commits share one sync.
  // `done` may run inside this call or on the log's thread, so it must not block.
  virtual void WhenCommitted(TxId id, Done done) = 0;
};

// A position in a log. Not thread-safe.
class Reader {
 public:
  virtual ~Reader() = default;

  // Passes on the records from the position through `last`, which must be committed. To tail the
  // log, call again with a later one. kNotFound if they have been purged.
  virtual absl::Status ReadThrough(TxId last, const RecordSink& sink) = 0;
};

// What can be read of a log. It must outlive its readers. Damage is kCorrupt, with file and offset.
class History {
 public:
  virtual ~History() = default;

  virtual std::unique_ptr<Reader> ReadFrom(TxId first) = 0;
  // The ids of the snapshots, newest first.
  virtual absl::StatusOr<std::vector<TxId>> Snapshots() = 0;
  virtual absl::Status ReadSnapshot(TxId id, const RecordSink& sink) = 0;
};

// Thread-safe. It must outlive its writers.
class Log : public History {
 public:
  // Deposes any earlier writer, and settles whether its last records are committed.
  virtual absl::StatusOr<std::unique_ptr<Writer>> BecomeWriter() = 0;

  // The last committed record, or 0.
  virtual TxId committed() const = 0;

  // Stores, durably or not at all, what `produce` gives its sink as the state after record `id`.
  virtual absl::Status WriteSnapshot(TxId id, const RecordSource& produce) = 0;
  // Lets the records so far be purged apart from later ones. Returns the first of those.
  virtual absl::StatusOr<TxId> Roll() = 0;
  // Frees what is not needed to start from the snapshot `id`.
  virtual absl::Status PurgeBefore(TxId id) = 0;

  // A line for each copy of the log that is out of service, with the cause.
  virtual std::vector<std::string> Faults() const = 0;
};

// A set of named logs, each with its own records and epochs. Thread-safe.
class Journal {
 public:
  virtual ~Journal() = default;

  // Opens the log, which is first made if it does not exist.
  virtual absl::StatusOr<std::unique_ptr<Log>> Create(std::string_view name) = 0;
  // kNotFound if it was never made.
  virtual absl::StatusOr<std::unique_ptr<Log>> Open(std::string_view name) = 0;
};

}  // namespace tusk::journal
