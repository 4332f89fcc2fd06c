#include "shuffle/fetcher.h"

#include "shuffle/output_file.h"

namespace tusk::shuffle {
namespace {

constexpr Duration kTimeout = 60s;
constexpr size_t kCopyBytes = 256 * kKiB;
constexpr size_t kMaxResponseBytes = 16 * kMiB;

}  // namespace

absl::StatusOr<std::vector<Run>> Fetcher::Fetch(int map, const pb::MapOutputLocation& location) {
  failed_locally_ = false;
  absl::StatusOr<std::vector<Run>> runs =
      location.endpoint().has_port() ? Request(map, location) : OpenOwn(map, location);
  if (runs.ok()) return runs;
  socket_.reset();
  return WithContext(runs.status(), "cannot fetch the output of {} from {}", location.attempt(),
                     location.host());
}

absl::StatusOr<std::vector<Run>> Fetcher::Request(int map, const pb::MapOutputLocation& location) {
  const bool by_descriptor =
      location.host() == options_.local_host && descriptors_ < options_.max_descriptors;
  RETURN_IF_ERROR(Connect(location, by_descriptor));
  pb::ShuffleRequest request;
  request.set_application(options_.application);
  request.set_secret(options_.secret);
  request.set_attempt(location.attempt());
  request.set_partition(options_.partition);
  RETURN_IF_ERROR(socket_->WriteDelimited(request));
  pb::ShuffleResponse response;
  RETURN_IF_ERROR(socket_->ReadDelimited(response, kMaxResponseBytes));
  if (response.has_error()) return MakeError(ErrorKind::kIo, response.error());

  std::shared_ptr<File> passed;
  if (by_descriptor && !response.runs().empty()) {
    ASSIGN_OR_RETURN(UniqueFd fd, socket_->ReceiveDescriptor());
    passed = AdoptFile(std::move(fd), location.attempt());
    ++descriptors_;
  }
  std::vector<Run> runs;
  for (pb::RunExtent& extent : *response.mutable_runs()) {
    if (!by_descriptor) RETURN_IF_ERROR(CopyToScratch(extent));
    runs.push_back({.file = by_descriptor ? passed : scratch_, .extent = extent, .map = map});
  }
  return runs;
}

absl::StatusOr<std::vector<Run>> Fetcher::OpenOwn(int map,
                                                  const pb::MapOutputLocation& location) const {
  ASSIGN_OR_RETURN(
      const std::shared_ptr<File> file,
      RealDisk().Open(OutputPath(options_.scratch_folder, location.attempt()), OpenMode::kRead));
  ASSIGN_OR_RETURN(const pb::MapOutputIndex index, ReadIndex(*file));
  std::vector<Run> runs;
  for (const pb::RunExtent& extent : index.runs()) {
    if (extent.partition() == options_.partition)
      runs.push_back({.file = file, .extent = extent, .map = map});
  }
  return runs;
}

absl::Status Fetcher::Connect(const pb::MapOutputLocation& location, bool by_descriptor) {
  const Address address{.host = location.host(),
                        .port = static_cast<uint16_t>(location.endpoint().port())};
  const std::string name = by_descriptor ? location.endpoint().local_socket() : address.ToString();
  if (socket_ && name == socket_name_) return absl::OkStatus();
  ASSIGN_OR_RETURN(socket_, by_descriptor ? Socket::ConnectLocal(name, kTimeout)
                                          : Socket::Connect(address, kTimeout));
  socket_name_ = name;
  return absl::OkStatus();
}

absl::Status Fetcher::CopyToScratch(pb::RunExtent& extent) {
  buffer_.resize(kCopyBytes);
  extent.set_offset(scratch_size_);
  for (int64_t left = extent.length(); left > 0;) {
    const std::span<char> piece(buffer_.data(), std::min<size_t>(left, buffer_.size()));
    RETURN_IF_ERROR(socket_->ReadExactly(piece));
    const absl::Status written = WriteScratch({piece.data(), piece.size()});
    failed_locally_ = !written.ok();
    RETURN_IF_ERROR(written);
    left -= std::ssize(piece);
  }
  return absl::OkStatus();
}

absl::Status Fetcher::WriteScratch(std::string_view bytes) {
  if (scratch_ == nullptr) {
    ASSIGN_OR_RETURN(scratch_, OpenScratchFile(options_.scratch_folder));
  }
  RETURN_IF_ERROR(scratch_->WriteAt(scratch_size_, bytes));
  scratch_size_ += std::ssize(bytes);
  return absl::OkStatus();
}

}  // namespace tusk::shuffle
