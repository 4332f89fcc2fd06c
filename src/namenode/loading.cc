#include "namenode/loading.h"

#include <limits>
#include <vector>

#include "common/log.h"

namespace tusk::namenode {
namespace {

journal::RecordSink UntilStopped(const std::stop_token& stop, journal::RecordSink sink) {
  return [stop, pass_on = std::move(sink)](std::string_view record) {
    if (stop.stop_requested()) return Error(ErrorKind::kCancelled, "the daemon is stopping");
    return pass_on(record);
  };
}

}  // namespace

absl::StatusOr<LoadedMetadata> LoadNewestImage(journal::History& log, journal::TxId through,
                                               const std::stop_token& stop) {
  ASSIGN_OR_RETURN(std::vector<journal::TxId> images, log.Snapshots());
  std::erase_if(images, [through](journal::TxId id) { return id > through; });
  for (const journal::TxId id : images) {
    absl::StatusOr<std::unique_ptr<Metadata>> metadata =
        ReadImage([&](const journal::RecordSink& sink) {
          return log.ReadSnapshot(id, UntilStopped(stop, sink));
        });
    if (metadata.ok()) return LoadedMetadata{*std::move(metadata), id, id};
    if (id == images.back() || stop.stop_requested()) return metadata.status();
    LogWarning("using an older image and its edits, because {}", metadata.status());
  }
  return Error(ErrorKind::kCorrupt, "the NameNode's log has no image");
}

absl::Status ReplayEdits(journal::History& log, journal::TxId through, LoadedMetadata& loaded,
                         const std::stop_token& stop) {
  pb::NamespaceEdit edit;
  const auto replay = [&](std::string_view record) {
    const journal::TxId id = loaded.last_edit + 1;
    if (!edit.ParseFromArray(record.data(), record.size())) {
      return Error(ErrorKind::kCorrupt, "record {} of the log is not an edit", id);
    }
    if (const absl::Status refusal = loaded.metadata->Apply(edit); !refusal.ok()) {
      return Error(ErrorKind::kCorrupt, "cannot replay edit {}: {}", id, refusal);
    }
    loaded.metadata->Reclaim(std::numeric_limits<int>::max(), [](Index) {});
    loaded.last_edit = id;
    return absl::OkStatus();
  };
  return log.ReadFrom(loaded.last_edit + 1)->ReadThrough(through, UntilStopped(stop, replay));
}

absl::StatusOr<LoadedMetadata> LoadMetadata(journal::History& log, journal::TxId through,
                                            const std::stop_token& stop) {
  ASSIGN_OR_RETURN(LoadedMetadata loaded, LoadNewestImage(log, through, stop));
  RETURN_IF_ERROR(ReplayEdits(log, through, loaded, stop));
  return loaded;
}

journal::RecordSource RecordsOf(const Metadata& metadata, const std::stop_token& stop) {
  return [&metadata, stop](const journal::RecordSink& sink) {
    return WriteImage(metadata, UntilStopped(stop, sink));
  };
}

absl::Status Checkpoint(journal::Log& log, journal::TxId through, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const LoadedMetadata loaded, LoadMetadata(log, through, stop));
  if (loaded.image_id == through) return absl::OkStatus();
  RETURN_IF_ERROR(log.WriteSnapshot(through, RecordsOf(*loaded.metadata, stop)));
  return log.PurgeBefore(loaded.image_id);
}

}  // namespace tusk::namenode
