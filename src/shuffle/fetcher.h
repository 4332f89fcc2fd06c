#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/net/socket.h"
#include "shuffle/run.h"

namespace tusk::shuffle {

// Gathers one partition of map outputs, in constant memory. Runs on this host are read where they
// lie, through a passed descriptor; others are copied to a scratch file. Their checksums are
// verified as they are merged. Not thread-safe.
class Fetcher {
 public:
  struct Options {
    std::string application;
    std::string secret;
    int partition = 0;
    std::string local_host;
    std::filesystem::path scratch_folder;
    int max_descriptors = 512;  // Beyond that, local runs are copied too.
  };

  explicit Fetcher(Options options) : options_(std::move(options)) {}

  // Fetching one host's outputs one after another reuses the connection. Output with no endpoint
  // was made in this container, and lies in the scratch folder.
  absl::StatusOr<std::vector<Run>> Fetch(int map, const pb::MapOutputLocation& location);

  // Call it before a wait, since servers close idle connections.
  void Disconnect() { socket_.reset(); }

  // Whether the latest failure was this side's own, such as a full disk, and not the source's.
  bool failed_locally() const { return failed_locally_; }

 private:
  absl::StatusOr<std::vector<Run>> Request(int map, const pb::MapOutputLocation& location);
  absl::StatusOr<std::vector<Run>> OpenOwn(int map, const pb::MapOutputLocation& location) const;
  absl::Status Connect(const pb::MapOutputLocation& location, bool by_descriptor);
  absl::Status CopyToScratch(pb::RunExtent& extent);
  absl::Status WriteScratch(std::string_view bytes);

  const Options options_;
  std::optional<Socket> socket_;
  std::string socket_name_;
  int descriptors_ = 0;
  std::shared_ptr<File> scratch_;
  int64_t scratch_size_ = 0;
  std::string buffer_;
  bool failed_locally_ = false;
};

}  // namespace tusk::shuffle
