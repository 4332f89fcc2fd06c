#include "namenode/loading.h"

#include <limits>
#include <vector>

#include "common/log.h"

namespace tusk::namenode {
namespace {

absl::Status CheckNotStopped(const std::stop_token& stop) {
  if (stop.stop_requested()) return Error(ErrorKind::kCancelled, "the NameNode is stopping");
  return absl::OkStatus();
}

absl::StatusOr<LoadedMetadata> LoadNewestImage(journal::Log& log, journal::TxId through,
                                               const std::stop_token& stop) {
  ASSIGN_OR_RETURN(std::vector<journal::TxId> images, log.Snapshots());
  std::erase_if(images, [through](journal::TxId id) { return id > through; });
  for (const journal::TxId id : images) {
    absl::StatusOr<std::unique_ptr<Metadata>> metadata =
        ReadImage([&](const journal::RecordSink& sink) {
          return log.ReadSnapshot(id, [&](std::string_view record) {
            RETURN_IF_ERROR(CheckNotStopped(stop));
            return sink(record);
          });
        });
    if (metadata.ok()) return LoadedMetadata{.metadata = *std::move(metadata), .image_id = id};
    if (id == images.back() || stop.stop_requested()) return metadata.status();
    LogWarning("using an older image and its edits, because {}", metadata.status());
  }
  return Error(ErrorKind::kCorrupt, "the NameNode's log has no image; restore it from a backup");
}

}  // namespace

absl::StatusOr<LoadedMetadata> LoadMetadata(journal::Log& log, journal::TxId through,
                                            const std::stop_token& stop) {
  ASSIGN_OR_RETURN(LoadedMetadata loaded, LoadNewestImage(log, through, stop));
  journal::TxId id = loaded.image_id;
  pb::NamespaceEdit edit;
  RETURN_IF_ERROR(log.ReadFrom(id + 1)->ReadThrough(through, [&](std::string_view record) {
    RETURN_IF_ERROR(CheckNotStopped(stop));
    ++id;
    if (!edit.ParseFromArray(record.data(), record.size())) {
      return Error(ErrorKind::kCorrupt, "record {} of the log is not an edit", id);
    }
    RETURN_IF_ERROR(WithContext(loaded.metadata->Apply(edit), "cannot replay edit {}", id));
    loaded.metadata->Reclaim(std::numeric_limits<int>::max(), [](Index) {});
    return absl::OkStatus();
  }));
  return loaded;
}

absl::Status Checkpoint(journal::Log& log, journal::TxId through, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const LoadedMetadata loaded, LoadMetadata(log, through, stop));
  if (loaded.image_id == through) return absl::OkStatus();
  RETURN_IF_ERROR(log.WriteSnapshot(through, [&](const journal::RecordSink& sink) {
    return WriteImage(*loaded.metadata, [&](std::string_view record) {
      RETURN_IF_ERROR(CheckNotStopped(stop));
      return sink(record);
    });
  }));
  return log.PurgeBefore(loaded.image_id);
}

}  // namespace tusk::namenode
