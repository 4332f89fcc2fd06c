#include "resourcemanager/state_store.h"

#include <future>

#include "common/log.h"
#include "common/storage_identity.h"
#include "common/system.h"
#include "journal/local_journal.h"

namespace tusk::resourcemanager {

void StoredState::Apply(const pb::ResourceManagerEdit& edit) {
  if (edit.has_application()) {
    pb::StoredApplication& stored =
        applications[yarn::FromProto(edit.application().report().application_id())];
    pb::StoredApplication next = edit.application();
    if (!next.has_context()) next.mutable_context()->Swap(stored.mutable_context());
    stored = std::move(next);
  } else if (edit.has_forgotten_application()) {
    applications.erase(yarn::FromProto(edit.forgotten_application()));
  } else if (edit.has_node()) {
    nodes[edit.node().session().uuid()] = edit.node();
  } else {
    nodes.erase(edit.gone_node());
  }
}

absl::Status StoredState::Write(const journal::RecordSink& sink) const {
  pb::ResourceManagerEdit edit;
  for (const auto& [id, application] : applications) {
    *edit.mutable_application() = application;
    RETURN_IF_ERROR(sink(edit.SerializeAsString()));
  }
  for (const auto& [uuid, node] : nodes) {
    *edit.mutable_node() = node;
    RETURN_IF_ERROR(sink(edit.SerializeAsString()));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<StateStore>> StateStore::Open(Disk& disk,
                                                             const std::filesystem::path& folder,
                                                             StoredState& state,
                                                             int64_t snapshot_bytes) {
  ASSIGN_OR_RETURN(const std::optional<StorageIdentity> found,
                   ReadStorageIdentity(disk, folder, kRole));
  StorageIdentity identity =
      found.value_or(StorageIdentity{.role = kRole, .uuid = RandomUuid(), .formatting = true});
  const std::unique_ptr<journal::Journal> journal = journal::MakeLocalJournal(disk, folder);
  std::unique_ptr<journal::Log> log;

  if (identity.formatting) {
    RETURN_IF_ERROR(WriteStorageIdentity(disk, folder, identity));
    ASSIGN_OR_RETURN(log, journal->Create(kLogName));
    identity.formatting = false;
    RETURN_IF_ERROR(WriteStorageIdentity(disk, folder, identity));
  } else {
    ASSIGN_OR_RETURN(log, journal->Open(kLogName));
  }
  ASSIGN_OR_RETURN(std::unique_ptr<journal::Writer> writer, log->BecomeWriter());
  return Take(std::move(log), std::move(writer), state, snapshot_bytes);
}

absl::StatusOr<std::unique_ptr<StateStore>> StateStore::Take(
    std::shared_ptr<journal::Log> log, std::unique_ptr<journal::Writer> writer, StoredState& state,
    int64_t snapshot_bytes) {
  auto store = std::make_unique<StateStore>();
  store->snapshot_bytes_ = snapshot_bytes;
  store->log_ = std::move(log);
  store->writer_ = std::move(writer);

  RETURN_IF_ERROR(store->Load(state));
  return store;
}

absl::Status StateStore::Load(StoredState& state) {
  const auto apply = [&](std::string_view record) {
    pb::ResourceManagerEdit edit;
    if (!edit.ParseFromArray(record.data(), static_cast<int>(record.size())) ||
        edit.change_case() == pb::ResourceManagerEdit::CHANGE_NOT_SET) {
      return Error(ErrorKind::kUnsupported,
                   "the log has an edit that only a later Tusk knows; run that version");
    }
    state.Apply(edit);
    bytes_ += std::ssize(record);
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(const std::vector<journal::TxId> snapshots, log_->Snapshots());
  if (!snapshots.empty()) RETURN_IF_ERROR(log_->ReadSnapshot(snapshots[0], apply));
  bytes_ = 0;
  last_ = log_->committed();
  return log_->ReadFrom(snapshots.empty() ? 1 : snapshots[0] + 1)->ReadThrough(last_, apply);
}

void StateStore::Append(const Edits& edits, const std::function<Edits()>& snapshot) {
  for (const pb::ResourceManagerEdit& edit : edits) {
    const std::string record = edit.SerializeAsString();
    last_ = writer_->Append(record);
    bytes_ += std::ssize(record);
  }
  if (edits.empty() || bytes_ < snapshot_bytes_) return;
  bytes_ = 0;
  compactor_.Post([this, id = last_, whole = snapshot()] {
    if (const absl::Status status = Compact(id, whole); !status.ok())
      LogWarning("cannot shorten the log: {}", status);
  });
}

absl::Status StateStore::Compact(journal::TxId id, const Edits& edits) {
  std::promise<absl::Status> committed;
  writer_->WhenCommitted(id, [&](const absl::Status& status) { committed.set_value(status); });
  RETURN_IF_ERROR(committed.get_future().get());
  RETURN_IF_ERROR(log_->WriteSnapshot(id, [&](const journal::RecordSink& sink) {
    for (const pb::ResourceManagerEdit& edit : edits)
      RETURN_IF_ERROR(sink(edit.SerializeAsString()));
    return absl::OkStatus();
  }));
  RETURN_IF_ERROR(log_->Roll().status());
  return log_->PurgeBefore(id);
}

}  // namespace tusk::resourcemanager
