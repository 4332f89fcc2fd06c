#include "shuffle/run.h"

#include "common/crc.h"

namespace tusk::shuffle {
namespace {

// A chunk is the length of its records, their CRC32C, and the records.
constexpr size_t kChunkHeaderBytes = 8;
// Small enough that a merge of several runs stays in the processor's cache.
constexpr size_t kChunkBytes = 64 * kKiB;
constexpr size_t kWriteBytes = 256 * kKiB;

}  // namespace

void RunWriter::StartChunk(size_t first_record_bytes) {
  EndChunk();
  if (filled_ + kChunkBytes > kWriteBytes) Flush().IgnoreError();  // It is kept for the last Flush.
  chunk_start_ = filled_;
  filled_ += kChunkHeaderBytes;
  chunk_limit_ = std::max(chunk_start_ + kChunkBytes, filled_ + first_record_bytes);
  if (buffer_.size() < chunk_limit_) buffer_.resize(chunk_limit_);
}

void RunWriter::EndChunk() {
  if (std::exchange(chunk_limit_, 0) == 0) return;
  largest_chunk_ = std::max(largest_chunk_, static_cast<int64_t>(filled_ - chunk_start_));
  if (codec_ != nullptr) {
    const size_t start = chunk_start_ + kChunkHeaderBytes;
    compressed_.clear();
    status_.Update(codec_->Compress({buffer_.data() + start, filled_ - start}, compressed_));
    filled_ = start + compressed_.size();
    if (buffer_.size() < filled_) buffer_.resize(filled_);
    compressed_.copy(buffer_.data() + start, compressed_.size());
  }
  char* const header = buffer_.data() + chunk_start_;
  const std::string_view records(header + kChunkHeaderBytes, buffer_.data() + filled_);
  StoreBigEndian(header, static_cast<uint32_t>(records.size()));
  StoreBigEndian(header + sizeof(uint32_t), Crc32c(records));
  largest_chunk_ = std::max(largest_chunk_, static_cast<int64_t>(filled_ - chunk_start_));
}

pb::RunExtent RunWriter::EndRun() {
  EndChunk();
  const int64_t end = buffer_offset_ + static_cast<int64_t>(filled_);
  pb::RunExtent extent;
  extent.set_offset(std::exchange(run_start_, end));
  extent.set_length(end - extent.offset());
  extent.set_largest_chunk(std::exchange(largest_chunk_, 0));
  return extent;
}

absl::Status RunWriter::Flush() {
  if (status_.ok()) status_ = file_.WriteAt(buffer_offset_, {buffer_.data(), filled_});
  buffer_offset_ += static_cast<int64_t>(std::exchange(filled_, 0));
  return status_;
}

RunReader::RunReader(Run run, std::atomic<int64_t>& bytes_read)
    : run_(std::move(run)),
      bytes_read_(&bytes_read),
      buffer_(std::make_unique_for_overwrite<char[]>(run_.extent.largest_chunk())) {}

bool RunReader::ReadChunk() {
  if (done_ == run_.extent.length() || !status_.ok()) return false;
  status_ = LoadChunk();
  return status_.ok();
}

// Plain chunks are nearly all the same size, so reading the largest wastes little and saves a call.
absl::Status RunReader::LoadChunk() {
  const int64_t offset = run_.extent.offset() + done_;
  const size_t wanted = std::min(run_.extent.largest_chunk(), run_.extent.length() - done_);
  RETURN_IF_ERROR(run_.file->ReadExactlyAt(offset, {buffer_.get(), wanted}));
  const size_t length = wanted > kChunkHeaderBytes ? LoadBigEndian<uint32_t>(buffer_.get()) : 0;
  std::string_view records(buffer_.get() + kChunkHeaderBytes, length);
  if (length == 0 || length > wanted - kChunkHeaderBytes ||
      Crc32c(records) != LoadBigEndian<uint32_t>(buffer_.get() + sizeof(uint32_t))) {
    return Error(ErrorKind::kChecksum, "map output is damaged at byte {} of {}", offset,
                 run_.file->path().native());
  }
  if (run_.codec != nullptr) {
    RETURN_IF_ERROR(run_.codec->Decompress(records, decompressed_, run_.extent.largest_chunk()));
    records = decompressed_;
  }
  next_ = records.data();
  chunk_end_ = records.data() + records.size();
  done_ += static_cast<int64_t>(kChunkHeaderBytes + length);
  *bytes_read_ += static_cast<int64_t>(kChunkHeaderBytes + length);
  return absl::OkStatus();
}

}  // namespace tusk::shuffle
