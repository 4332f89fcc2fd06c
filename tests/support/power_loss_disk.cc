#include "tests/support/power_loss_disk.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <string>

#include "tests/support/testing.h"

namespace tusk::test {
namespace {

using Path = std::filesystem::path;

constexpr size_t kSector = 512;

// A file or a folder, apart from its names.
struct Node {
  using Entries = std::map<std::string, std::shared_ptr<Node>>;

  bool is_directory = false;
  std::string bytes;
  std::string synced_bytes;
  Entries entries;
  Entries synced_entries;
};

std::shared_ptr<Node> ScanAsSynced(const Path& path) {
  auto node = std::make_shared<Node>();
  node->is_directory = std::filesystem::is_directory(path);
  if (node->is_directory) {
    for (const auto& entry : std::filesystem::directory_iterator(path)) {
      node->entries[entry.path().filename()] = ScanAsSynced(entry.path());
    }
    node->synced_entries = node->entries;
  } else {
    node->synced_bytes = node->bytes = ReadFile(path);
  }
  return node;
}

// Each sector, and the size, is either as synced or as written.
std::string TornBytes(const Node& file, std::mt19937_64& random) {
  std::string bytes = file.synced_bytes;
  const auto [shortest, longest] = std::minmax({bytes.size(), file.bytes.size()});
  bytes.resize(random() % 2 == 0 ? longest : shortest + random() % (longest - shortest + 1));
  const size_t written = std::min(bytes.size(), file.bytes.size());
  for (size_t start = 0; start < written; start += kSector) {
    const size_t count = std::min(kSector, written - start);
    if (random() % 2 == 0) bytes.replace(start, count, file.bytes, start, count);
  }
  return bytes;
}

// Each name is either as synced or as it is now.
Node::Entries TornEntries(const Node& folder, std::mt19937_64& random) {
  Node::Entries entries = folder.synced_entries;
  std::erase_if(entries, [&](const auto& entry) {
    return !folder.entries.contains(entry.first) && random() % 2 == 0;
  });
  for (const auto& [name, node] : folder.entries) {
    if (random() % 2 == 0) entries[name] = node;
  }
  return entries;
}

// Without `random`, only what was synced.
void WriteSurvivors(const Node& node, const Path& destination, std::mt19937_64* random) {
  if (!node.is_directory) {
    WriteFile(destination, random != nullptr ? TornBytes(node, *random) : node.synced_bytes);
    return;
  }
  std::filesystem::create_directories(destination);
  const Node::Entries entries =
      random != nullptr ? TornEntries(node, *random) : node.synced_entries;
  for (const auto& [name, child] : entries) WriteSurvivors(*child, destination / name, random);
}

}  // namespace

struct PowerLossDisk::State {
  // Counts one operation, and gives its fault if it has one.
  absl::Status Begin(const Path& path) {
    if (fault && operations_left-- == 0) {
      has_failed = true;
      if (std::exchange(fault, std::nullopt) == Fault::kNoSpace) {
        return MakeErrnoError(ENOSPC, path.native());
      }
      crashed = true;
    }
    return crashed ? Error(ErrorKind::kIo, "{}: the power is off", path.native())
                   : absl::OkStatus();
  }

  // Null if `path` is missing or outside the root.
  std::shared_ptr<Node> Find(const Path& path) const {
    std::shared_ptr<Node> node = root_node;
    for (const Path& name : path.lexically_normal().lexically_relative(root)) {
      if (name == "." || name.empty()) continue;
      const auto entry = node->entries.find(name);
      if (entry == node->entries.end()) return nullptr;
      node = entry->second;
    }
    return node;
  }

  Node::Entries& SiblingsOf(const Path& path) const {
    const std::shared_ptr<Node> parent = Find(path.parent_path());
    TUSK_CHECK(parent != nullptr);
    return parent->entries;
  }

  Path root;
  std::shared_ptr<Node> root_node;
  std::mutex mutex;
  std::optional<Fault> fault;
  int64_t operations_left = 0;
  bool has_failed = false;
  bool crashed = false;
};

class PowerLossDisk::TrackedFile : public File {
 public:
  TrackedFile(State& state, std::shared_ptr<Node> node, std::unique_ptr<File> real)
      : state_(state), node_(std::move(node)), real_(std::move(real)) {}

  absl::Status WriteAt(int64_t offset, std::string_view data) override {
    const std::lock_guard lock(state_.mutex);
    absl::Status fault = state_.Begin(path());
    if (state_.crashed) return fault;
    if (!fault.ok()) data = data.substr(0, data.size() / 2);
    RETURN_IF_ERROR(real_->WriteAt(offset, data));
    if (!data.empty()) {
      node_->bytes.resize(std::max<size_t>(node_->bytes.size(), offset + data.size()));
      node_->bytes.replace(offset, data.size(), data);
    }
    return fault;
  }

  absl::Status Truncate(int64_t size) override {
    const std::lock_guard lock(state_.mutex);
    RETURN_IF_ERROR(state_.Begin(path()));
    RETURN_IF_ERROR(real_->Truncate(size));
    node_->bytes.resize(size);
    return absl::OkStatus();
  }

  absl::Status Sync() override {
    const std::lock_guard lock(state_.mutex);
    RETURN_IF_ERROR(state_.Begin(path()));
    node_->synced_bytes = node_->bytes;
    return absl::OkStatus();
  }

  absl::StatusOr<size_t> ReadAt(int64_t offset, std::span<char> buffer) override {
    return real_->ReadAt(offset, buffer);
  }
  absl::StatusOr<int64_t> Size() override { return real_->Size(); }
  void StartWriteback(int64_t /*offset*/, int64_t /*length*/) override {}
  int fd() const override { return real_->fd(); }
  const Path& path() const override { return real_->path(); }

 private:
  State& state_;
  const std::shared_ptr<Node> node_;
  const std::unique_ptr<File> real_;
};

PowerLossDisk::PowerLossDisk(const Path& root) : state_(std::make_unique<State>()) {
  state_->root = root.lexically_normal();
  state_->root_node = ScanAsSynced(root);
}

PowerLossDisk::~PowerLossDisk() = default;

void PowerLossDisk::CopySurvivors(const Path& destination) const {
  const std::lock_guard lock(state_->mutex);
  WriteSurvivors(*state_->root_node, destination, nullptr);
}

void PowerLossDisk::CopyTornSurvivors(const Path& destination, uint64_t seed) const {
  const std::lock_guard lock(state_->mutex);
  std::mt19937_64 random(seed);
  WriteSurvivors(*state_->root_node, destination, &random);
}

void PowerLossDisk::FailAfter(int64_t operations, Fault fault) {
  const std::lock_guard lock(state_->mutex);
  state_->fault = fault;
  state_->operations_left = operations;
}

void PowerLossDisk::Crash() {
  const std::lock_guard lock(state_->mutex);
  state_->has_failed = state_->crashed = true;
}

bool PowerLossDisk::has_failed() const {
  const std::lock_guard lock(state_->mutex);
  return state_->has_failed;
}

absl::StatusOr<std::unique_ptr<File>> PowerLossDisk::Open(const Path& path, OpenMode mode) {
  if (mode == OpenMode::kRead) return RealDisk().Open(path, mode);
  const std::lock_guard lock(state_->mutex);
  if (mode != OpenMode::kReadWrite) RETURN_IF_ERROR(state_->Begin(path));
  ASSIGN_OR_RETURN(std::unique_ptr<File> real, RealDisk().Open(path, mode));
  std::shared_ptr<Node>& node = state_->SiblingsOf(path)[path.filename()];
  if (node == nullptr) node = ScanAsSynced(path);
  if (mode == OpenMode::kOverwrite) node->bytes.clear();
  return std::make_unique<TrackedFile>(*state_, node, std::move(real));
}

absl::Status PowerLossDisk::Rename(const Path& from, const Path& to) {
  const std::lock_guard lock(state_->mutex);
  RETURN_IF_ERROR(state_->Begin(from));
  RETURN_IF_ERROR(RealDisk().Rename(from, to));
  std::shared_ptr<Node> node = state_->Find(from);
  state_->SiblingsOf(from).erase(from.filename());
  state_->SiblingsOf(to)[to.filename()] = node != nullptr ? std::move(node) : ScanAsSynced(to);
  return absl::OkStatus();
}

absl::Status PowerLossDisk::Remove(const Path& path) {
  const std::lock_guard lock(state_->mutex);
  RETURN_IF_ERROR(state_->Begin(path));
  RETURN_IF_ERROR(RealDisk().Remove(path));
  state_->SiblingsOf(path).erase(path.filename());
  return absl::OkStatus();
}

absl::Status PowerLossDisk::MakeDirectory(const Path& path, unsigned mode) {
  const std::lock_guard lock(state_->mutex);
  if (!RealDisk().Exists(path)) RETURN_IF_ERROR(state_->Begin(path));
  RETURN_IF_ERROR(RealDisk().MakeDirectory(path, mode));
  state_->SiblingsOf(path)[path.filename()] = ScanAsSynced(path);
  return absl::OkStatus();
}

absl::Status PowerLossDisk::SyncDirectory(const Path& path) {
  const std::lock_guard lock(state_->mutex);
  RETURN_IF_ERROR(state_->Begin(path));
  const std::shared_ptr<Node> folder = state_->Find(path);
  if (folder == nullptr) return RealDisk().Stat(path).status();
  folder->synced_entries = folder->entries;
  return absl::OkStatus();
}

absl::StatusOr<std::vector<DirectoryEntry>> PowerLossDisk::List(const Path& path) {
  return RealDisk().List(path);
}

absl::StatusOr<FileInfo> PowerLossDisk::Stat(const Path& path) { return RealDisk().Stat(path); }

absl::StatusOr<DiskSpace> PowerLossDisk::Space(const Path& path) { return RealDisk().Space(path); }

}  // namespace tusk::test
