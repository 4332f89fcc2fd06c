// The local file system with .crc files. Each is "crc\0", the bytes in a chunk, and then the CRC32
// of each chunk, all big-endian. The header is written last, so a file that is still open, or whose
// writer died, has one of zeros and is read unverified.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <filesystem>

#include "common/bytes.h"
#include "common/keys/file_client.h"
#include "common/unique_fd.h"
#include "fs/local_file_system.h"
#include "fs/paths.h"
#include "transfer/checksum.h"

namespace tusk::fs {
namespace {

using transfer::ChunkChecksum;

constexpr std::string_view kMagic("crc\0", 4);
constexpr int64_t kHeaderBytes = 8;
// Reads that are smaller than this, or that cut a chunk, go through a buffer of this size.
constexpr int64_t kStageBytes = 16 * kKiB;
constexpr size_t kSumBufferBytes = 32 * kKiB;

bool IsCrcFile(std::string_view path) {
  return path.ends_with(".crc") && BaseName(path).starts_with('.');
}

std::string CrcPathOf(const std::string& path) {
  return JoinPath(ParentPath(path), fmt::format(".{}.crc", BaseName(path)));
}

int64_t SumOffset(const ChunkChecksum& checksum, int64_t data_offset) {
  return kHeaderBytes + checksum.SumBytes(data_offset);
}

// `finding` says how the file and its checksums disagree.
absl::Status Mismatch(const std::string& path, std::string_view finding) {
  const std::string crc_path = CrcPathOf(path);
  std::error_code unknown;
  const bool is_newer = std::filesystem::last_write_time(path, unknown) >
                        std::filesystem::last_write_time(crc_path, unknown);
  return Error(ErrorKind::kChecksum,
               "Checksum error: {} {} since {} was written ({}); if the file is as it should be, "
               "delete that .crc file",
               path, is_newer ? "has been edited" : "has been damaged or edited", crc_path,
               finding);
}

class CheckedReader : public Reader {
 public:
  CheckedReader(std::string path, std::unique_ptr<Reader> data, std::unique_ptr<Reader> sums,
                ChunkChecksum checksum)
      : path_(std::move(path)),
        data_(std::move(data)),
        sums_(std::move(sums)),
        checksum_(checksum) {}

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    ASSIGN_OR_RETURN(const size_t count, ReadAt(position_, buffer));
    position_ += static_cast<int64_t>(count);
    return count;
  }

  absl::StatusOr<size_t> ReadAt(int64_t position, std::span<char> buffer) override {
    RETURN_IF_ERROR(CheckPosition(position));
    const int64_t total = std::clamp<int64_t>(length() - position, 0, std::ssize(buffer));
    for (std::span<char> rest = buffer.first(total); !rest.empty();) {
      int64_t count = checksum_.RoundDown(std::ssize(rest));
      if (position == checksum_.RoundDown(position) && count >= kStageBytes) {
        RETURN_IF_ERROR(ReadChunks(position, rest.first(count)));
      } else {
        RETURN_IF_ERROR(Stage(position));
        count = static_cast<int64_t>(stage_.copy(rest.data(), rest.size(), position - staged_at_));
      }
      position += count;
      rest = rest.subspan(count);
    }
    return total;
  }

  absl::Status Seek(int64_t position) override {
    RETURN_IF_ERROR(CheckPosition(position));
    position_ = position;
    return absl::OkStatus();
  }

  int64_t position() const override { return position_; }
  int64_t length() const override { return data_->length(); }
  const ChunkChecksum& checksum() const { return checksum_; }

 private:
  absl::Status CheckPosition(int64_t position) const {
    if (position >= 0) return absl::OkStatus();
    return Error(ErrorKind::kEndOfFile, "cannot seek to byte {} of {}", position, path_);
  }

  absl::Status Stage(int64_t position) {
    if (position >= staged_at_ && position < staged_at_ + std::ssize(stage_)) {
      return absl::OkStatus();
    }
    staged_at_ = checksum_.RoundDown(position);
    stage_.resize(std::min(checksum_.RoundUp(kStageBytes), length() - staged_at_));
    absl::Status status = ReadChunks(staged_at_, stage_);
    if (!status.ok()) stage_.clear();
    return status;
  }

  absl::Status ReadChunks(int64_t position, std::span<char> chunks) {
    sum_buffer_.resize(checksum_.SumBytes(std::ssize(chunks)));
    ASSIGN_OR_RETURN(const size_t count, data_->ReadAt(position, chunks));
    RETURN_IF_ERROR(sums_->ReadAt(SumOffset(checksum_, position), sum_buffer_).status());
    const size_t intact = checksum_.VerifiedPrefix({chunks.data(), count}, sum_buffer_.data());
    if (intact == chunks.size()) return absl::OkStatus();
    return Mismatch(path_, fmt::format("the chunk at byte {} differs", position + intact));
  }

  const std::string path_;
  const std::unique_ptr<Reader> data_;
  const std::unique_ptr<Reader> sums_;
  const ChunkChecksum checksum_;
  int64_t position_ = 0;
  std::string stage_;
  int64_t staged_at_ = 0;
  std::string sum_buffer_;
};

// Writes a .crc file. The first error is kept for Finish.
class SumWriter {
 public:
  // Keeps the checksums of the data before `offset`, which is at the start of a chunk.
  SumWriter(UniqueFd fd, std::string path, ChunkChecksum checksum, int64_t offset)
      : fd_(std::move(fd)), path_(std::move(path)), checksum_(checksum) {
    Put(std::string(kHeaderBytes, '\0'));
    const int64_t kept = SumOffset(checksum, offset);
    Check(ftruncate(fd_.get(), kept) == 0 && lseek(fd_.get(), kept, SEEK_SET) == kept);
  }

  void Add(std::string_view data) {
    while (!data.empty()) {
      const std::string_view piece = data.substr(0, checksum_.chunk_bytes() - in_chunk_);
      data.remove_prefix(piece.size());
      crc_ = checksum_.Extend(crc_, piece);
      in_chunk_ += std::ssize(piece);
      if (in_chunk_ == checksum_.chunk_bytes()) EndChunk();
    }
  }

  absl::Status Finish() {
    if (in_chunk_ > 0) EndChunk();
    Put(pending_);
    std::string header(kMagic);
    AppendBigEndian<uint32_t>(header, checksum_.chunk_bytes());
    Check(lseek(fd_.get(), 0, SEEK_SET) == 0);
    Put(header);
    Check(close(fd_.Release()) == 0);
    return status_;
  }

 private:
  void EndChunk() {
    AppendBigEndian(pending_, std::exchange(crc_, 0));
    in_chunk_ = 0;
    if (pending_.size() < kSumBufferBytes) return;
    Put(pending_);
    pending_.clear();
  }

  void Put(std::string_view bytes) {
    if (status_.ok()) status_ = WriteDescriptor(fd_.get(), bytes, path_);
  }
  void Check(bool succeeded) {
    if (!succeeded) status_.Update(ErrnoError("cannot write {}", path_));
  }

  UniqueFd fd_;
  std::string path_;
  ChunkChecksum checksum_;
  uint32_t crc_ = 0;  // Of the `in_chunk_` bytes since the last whole chunk.
  int64_t in_chunk_ = 0;
  std::string pending_;
  absl::Status status_;
};

class CheckedWriter : public Writer {
 public:
  CheckedWriter(std::unique_ptr<Writer> data, SumWriter sums)
      : data_(std::move(data)), sums_(std::move(sums)) {}

  absl::Status Write(std::string_view data) override {
    RETURN_IF_ERROR(data_->Write(data));
    sums_.Add(data);
    return absl::OkStatus();
  }
  absl::Status Flush() override { return data_->Flush(); }
  absl::Status Sync() override { return data_->Sync(); }

  absl::Status Close() override {
    RETURN_IF_ERROR(data_->Close());
    if (!finished_) finished_ = sums_.Finish();
    return *finished_;
  }

 private:
  const std::unique_ptr<Writer> data_;
  SumWriter sums_;
  std::optional<absl::Status> finished_;
};

class CheckedFileSystem : public RawLocalFileSystem {
 public:
  explicit CheckedFileSystem(int64_t chunk_bytes) : checksum_(pb::CHECKSUM_CRC32, chunk_bytes) {}

  absl::StatusOr<std::vector<FileStatus>> List(const std::string& path) override {
    ASSIGN_OR_RETURN(std::vector<FileStatus> entries, Raw::List(path));
    std::erase_if(entries, [&](const FileStatus& entry) {
      return !entry.is_directory && entry.path != path && IsCrcFile(entry.path);
    });
    return entries;
  }

  absl::StatusOr<std::unique_ptr<Reader>> Open(const std::string& path) override {
    ASSIGN_OR_RETURN(std::unique_ptr<CheckedReader> checked, OpenChecked(path));
    if (checked == nullptr) return Raw::Open(path);
    return checked;
  }

  absl::StatusOr<std::unique_ptr<Reader>> OpenUnverified(const std::string& path) override {
    return Raw::Open(path);
  }

  absl::StatusOr<std::unique_ptr<Writer>> Create(const std::string& path,
                                                 const CreateOptions& options) override {
    ASSIGN_OR_RETURN(std::unique_ptr<Writer> data, Raw::Create(path, options));
    std::string crc_path = CrcPathOf(path);
    unlink(crc_path.c_str());
    // A device has no checksums, and a link's would be missed when its target is written.
    std::error_code unknown;
    if (!options.crc_file || IsCrcFile(path) ||
        !is_regular_file(std::filesystem::symlink_status(path, unknown))) {
      return data;
    }
    UniqueFd fd(open(crc_path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, options.mode));
    if (!fd.valid()) {
      if (errno == EACCES || errno == ENAMETOOLONG) return data;
      return ErrnoError("cannot create {}", crc_path);
    }
    return std::make_unique<CheckedWriter>(
        std::move(data), SumWriter(std::move(fd), std::move(crc_path), checksum_, 0));
  }

  absl::StatusOr<std::unique_ptr<Writer>> Append(const std::string& path) override {
    ASSIGN_OR_RETURN(std::unique_ptr<Writer> data, Raw::Append(path));
    ASSIGN_OR_RETURN(const std::unique_ptr<CheckedReader> checked, OpenChecked(path));
    if (checked == nullptr) return data;
    ASSIGN_OR_RETURN(SumWriter sums, ReopenSums(path, *checked, checked->length()));
    return std::make_unique<CheckedWriter>(std::move(data), std::move(sums));
  }

  absl::StatusOr<bool> Truncate(const std::string& path, int64_t length) override {
    RETURN_IF_ERROR(CheckAccess(path, Access::kWrite));
    ASSIGN_OR_RETURN(const std::unique_ptr<CheckedReader> checked, OpenChecked(path));
    if (checked == nullptr || length < 0 || length > checked->length()) {
      return Raw::Truncate(path, length);
    }
    ASSIGN_OR_RETURN(SumWriter sums, ReopenSums(path, *checked, length));
    RETURN_IF_ERROR(Raw::Truncate(path, length).status());
    RETURN_IF_ERROR(sums.Finish());
    return true;
  }

  absl::Status Rename(const std::string& from, const std::string& to, bool overwrite) override {
    // First, so that the new file is never seen with the old one's checksums.
    if (overwrite && from != to) unlink(CrcPathOf(to).c_str());
    RETURN_IF_ERROR(Raw::Rename(from, to, overwrite));
    if (std::rename(CrcPathOf(from).c_str(), CrcPathOf(to).c_str()) != 0) {
      unlink(CrcPathOf(from).c_str());
      unlink(CrcPathOf(to).c_str());
    }
    return absl::OkStatus();
  }

  absl::Status Delete(const std::string& path, bool recursive) override {
    RETURN_IF_ERROR(Raw::Delete(path, recursive));
    unlink(CrcPathOf(path).c_str());
    return absl::OkStatus();
  }

  absl::Status SetAttributes(const std::string& path, const Attributes& attributes) override {
    RETURN_IF_ERROR(Raw::SetAttributes(path, attributes));
    const std::string crc_path = CrcPathOf(path);
    std::error_code unknown;
    if (!is_regular_file(std::filesystem::symlink_status(crc_path, unknown))) {
      return absl::OkStatus();
    }
    return Raw::SetAttributes(crc_path, attributes);
  }

 private:
  using Raw = RawLocalFileSystem;

  // Null for a file without checksums.
  absl::StatusOr<std::unique_ptr<CheckedReader>> OpenChecked(const std::string& path) {
    const std::string crc_path = CrcPathOf(path);
    if (eaccess(crc_path.c_str(), R_OK) != 0) return nullptr;
    ASSIGN_OR_RETURN(std::unique_ptr<Reader> data, Raw::Open(path));
    ASSIGN_OR_RETURN(std::unique_ptr<Reader> sums, Raw::Open(crc_path));
    std::array<char, kHeaderBytes> header{};
    RETURN_IF_ERROR(sums->Read(header).status());
    if (LoadBigEndian<uint64_t>(header.data()) == 0) return nullptr;
    const int64_t chunk_bytes = LoadBigEndian<uint32_t>(header.data() + kMagic.size());
    if (std::string_view(header.data(), kMagic.size()) != kMagic || chunk_bytes == 0) {
      return Error(ErrorKind::kCorrupt, "cannot verify {}: {} is not a checksum file; delete that",
                   path, crc_path);
    }
    const ChunkChecksum checksum(pb::CHECKSUM_CRC32, chunk_bytes);
    if (sums->length() != SumOffset(checksum, data->length())) {
      return Mismatch(path, "its length differs");
    }
    return std::make_unique<CheckedReader>(path, std::move(data), std::move(sums), checksum);
  }

  // To go on from `length`. The partial chunk there is verified, so that no damage is sealed in.
  static absl::StatusOr<SumWriter> ReopenSums(const std::string& path, CheckedReader& file,
                                              int64_t length) {
    const int64_t whole = file.checksum().RoundDown(length);
    std::string partial(length - whole, '\0');
    RETURN_IF_ERROR(file.ReadAt(whole, partial).status());
    std::string crc_path = CrcPathOf(path);
    UniqueFd fd(open(crc_path.c_str(), O_WRONLY | O_NOFOLLOW | O_CLOEXEC));
    if (!fd.valid()) return ErrnoError("cannot write {}", crc_path);
    SumWriter sums(std::move(fd), std::move(crc_path), file.checksum(), whole);
    sums.Add(partial);
    return sums;
  }

  const ChunkChecksum checksum_;
};

}  // namespace

std::shared_ptr<FileSystem> MakeLocalFileSystem(const Configuration& configuration) {
  if (configuration.Get(keys::kLocalFilesAreRaw)) return std::make_shared<RawLocalFileSystem>();
  return std::make_shared<CheckedFileSystem>(configuration.Get(keys::kLocalBytesPerChecksum));
}

}  // namespace tusk::fs
