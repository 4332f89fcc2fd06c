#include "namenode/image.h"

#include <limits>
#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "common/log.h"

namespace tusk::namenode {
namespace {

constexpr int kNumbersPerBlock = 3;

absl::Status CheckNotStopped(const std::stop_token& stop) {
  if (stop.stop_requested()) return Error(ErrorKind::kCancelled, "the NameNode is stopping");
  return absl::OkStatus();
}

class ImageWriter {
 public:
  ImageWriter(const Metadata& metadata, const journal::RecordSink& sink)
      : metadata_(metadata), tree_(metadata.tree()), sink_(sink) {}

  absl::Status Write() {
    auto& counters = *record_.mutable_counters();
    counters.set_last_inode_id(metadata_.counters().inode_id);
    counters.set_last_block_id(metadata_.counters().block_id);
    counters.set_last_generation_stamp(metadata_.counters().generation_stamp);
    RETURN_IF_ERROR(Emit());
    RETURN_IF_ERROR(WriteInodes());
    return WriteCalls();
  }

 private:
  absl::Status WriteInodes() {
    std::vector<std::span<const Index>> unwritten = {{&Tree::kRoot, 1}};
    while (!unwritten.empty()) {
      const Index inode = unwritten.back().front();
      unwritten.back() = unwritten.back().subspan(1);
      if (unwritten.back().empty()) unwritten.pop_back();
      Describe(inode);
      RETURN_IF_ERROR(Emit());
      if (!tree_.Children(inode).empty()) unwritten.push_back(tree_.Children(inode));
    }
    return absl::OkStatus();
  }

  void Describe(Index index) {
    const Inode& inode = tree_[index];
    auto& out = *record_.mutable_inode();
    out.set_id(inode.id);
    out.mutable_name()->assign(tree_.NameOf(index));
    out.set_attributes(NumberAttributes(index));
    out.set_modified_millis(inode.modified_millis);
    out.set_accessed_millis(inode.accessed_millis);
    if (tree_.IsDirectory(index)) {
      out.set_children(tree_.Children(index).size());
      return;
    }
    for (const Index link : metadata_.blocks().Chain(inode.contents)) {
      const Block& block = metadata_.blocks()[link];
      for (const int64_t number : {block.id, block.generation_stamp, int64_t{block.length}}) {
        out.add_blocks(number);
      }
      if (!block.complete) out.set_last_block_incomplete(true);
    }
    if (const OpenFile* open = metadata_.FindOpenFile(inode.id)) {
      out.set_lease_holder(open->lease_holder);
    }
  }

  uint32_t NumberAttributes(Index inode) {
    const auto [entry, is_new] = numbers_.try_emplace(tree_[inode].attributes, numbers_.size());
    if (is_new) {
      const Attributes& attributes = tree_.AttributesOf(inode);
      auto& out = *record_.mutable_attributes();
      out.set_owner(attributes.owner);
      out.set_group(attributes.group);
      out.set_mode(attributes.mode);
      out.set_is_directory(attributes.is_directory);
      out.set_replication(attributes.replication);
      out.set_block_size(attributes.block_size);
    }
    return entry->second;
  }

  absl::Status WriteCalls() {
    for (const auto& [start_millis, calls] : metadata_.retry_cache().periods()) {
      for (const auto& [client, numbers] : calls) {
        auto& out = *record_.mutable_calls();
        out.set_start_millis(start_millis);
        out.set_client(client.data(), client.size());
        out.mutable_numbers()->Add(numbers.begin(), numbers.end());
        RETURN_IF_ERROR(Emit());
      }
    }
    return absl::OkStatus();
  }

  absl::Status Emit() {
    record_.SerializeToString(&bytes_);
    record_.Clear();
    return sink_(bytes_);
  }

  const Metadata& metadata_;
  const Tree& tree_;
  const journal::RecordSink& sink_;
  absl::flat_hash_map<Index, uint32_t> numbers_;
  pb::ImageRecord record_;
  std::string bytes_;
};

}  // namespace

class ImageLoader {
 public:
  static absl::StatusOr<std::unique_ptr<Metadata>> Load(journal::Log& log, journal::TxId id,
                                                        const std::stop_token& stop) {
    ImageLoader loader;
    RETURN_IF_ERROR(log.ReadSnapshot(id, [&](std::string_view record) {
      RETURN_IF_ERROR(CheckNotStopped(stop));
      return loader.Add(record) ? absl::OkStatus() : Malformed(id);
    }));
    if (loader.metadata_->tree_.size() == 0 || !loader.unfinished_.empty()) return Malformed(id);
    return std::move(loader.metadata_);
  }

 private:
  struct Folder {
    Index inode;
    uint32_t children_left;
  };

  static absl::Status Malformed(journal::TxId id) {
    return Error(ErrorKind::kCorrupt, "image {} does not describe a namespace", id);
  }

  bool Add(std::string_view bytes) {
    if (!record_.ParseFromArray(bytes.data(), bytes.size())) return false;
    if (record_.has_counters()) {
      metadata_->counters_ = {.inode_id = record_.counters().last_inode_id(),
                              .block_id = record_.counters().last_block_id(),
                              .generation_stamp = record_.counters().last_generation_stamp()};
    }
    if (record_.has_attributes()) AddAttributes(record_.attributes());
    if (record_.has_calls()) AddCalls(record_.calls());
    return !record_.has_inode() || AddInode(record_.inode());
  }

  void AddAttributes(const pb::ImageRecord::Attributes& in) {
    attributes_.push_back(
        metadata_->tree_.Intern({.owner = in.owner(),
                                 .group = in.group(),
                                 .mode = static_cast<uint16_t>(in.mode()),
                                 .is_directory = in.is_directory(),
                                 .replication = static_cast<uint16_t>(in.replication()),
                                 .block_size = in.block_size()}));
  }

  void AddCalls(const pb::ImageRecord::Calls& in) {
    rpc::CallId call;
    in.client().copy(call.client.data(), call.client.size());
    for (const int32_t number : in.numbers()) {
      call.number = number;
      metadata_->retry_cache_.Add(call, in.start_millis());
    }
  }

  bool AddInode(const pb::ImageRecord::Inode& in) {
    Tree& tree = metadata_->tree_;
    const bool is_root = tree.size() == 0;
    if (is_root != unfinished_.empty() || in.attributes() >= attributes_.size() ||
        in.name().size() > kMaxNameBytes || in.blocks_size() % kNumbersPerBlock != 0) {
      return false;
    }
    const Index inode = tree.Add(is_root ? kNone : unfinished_.back().inode, in.name(),
                                 {.id = in.id(),
                                  .modified_millis = in.modified_millis(),
                                  .accessed_millis = in.accessed_millis(),
                                  .attributes = attributes_[in.attributes()]});
    if (!is_root && --unfinished_.back().children_left == 0) unfinished_.pop_back();

    if (tree.IsDirectory(inode)) {
      tree.ReserveChildren(inode, in.children());
      if (in.children() > 0) unfinished_.push_back({inode, in.children()});
      return true;
    }
    for (int i = 0; i < in.blocks_size(); i += kNumbersPerBlock) {
      const bool is_last = i + kNumbersPerBlock == in.blocks_size();
      tree[inode].contents =
          metadata_->blocks_.Add({.id = in.blocks(i),
                                  .generation_stamp = in.blocks(i + 1),
                                  .previous = tree[inode].contents,
                                  .length = in.blocks(i + 2),
                                  .replication = tree.AttributesOf(inode).replication,
                                  .complete = !is_last || !in.last_block_incomplete()});
    }
    if (in.has_lease_holder()) {
      metadata_->open_files_[in.id()] = {.inode = inode, .lease_holder = in.lease_holder()};
    }
    return true;
  }

  std::unique_ptr<Metadata> metadata_{new Metadata()};
  std::vector<Index> attributes_;  // By their numbers in the image.
  std::vector<Folder> unfinished_;
  pb::ImageRecord record_;
};

namespace {

absl::StatusOr<LoadedMetadata> LoadNewestImage(journal::Log& log, journal::TxId through,
                                               const std::stop_token& stop) {
  ASSIGN_OR_RETURN(std::vector<journal::TxId> images, log.Snapshots());
  std::erase_if(images, [through](journal::TxId id) { return id > through; });
  for (const journal::TxId id : images) {
    absl::StatusOr<std::unique_ptr<Metadata>> metadata = ImageLoader::Load(log, id, stop);
    if (metadata.ok()) return LoadedMetadata{.metadata = *std::move(metadata), .image_id = id};
    if (id == images.back() || stop.stop_requested()) return metadata.status();
    LogWarning("using an older image and its edits, because {}", metadata.status());
  }
  return Error(ErrorKind::kCorrupt, "the NameNode's log has no image; restore it from a backup");
}

}  // namespace

absl::Status WriteImage(const Metadata& metadata, const journal::RecordSink& sink) {
  return ImageWriter(metadata, sink).Write();
}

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
