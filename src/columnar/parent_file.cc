#include "columnar/parent_file.h"

#include <arrow/buffer.h>
#include <arrow/io/buffered.h>
#include <arrow/result.h>

#include <algorithm>

namespace tusk::io::columnar {
namespace {

// Bounds the parent's buffers.
constexpr int64_t kPieceBytes = 1 << 20;

class Input final : public arrow::io::RandomAccessFile {
 public:
  Input(Channel parent, int64_t length) : parent_(parent), length_(length) {}

  arrow::Result<int64_t> Read(int64_t size, void* out) override {
    size = Available(size);
    for (int64_t done = 0; done < size; done += kPieceBytes) {
      const int64_t piece = std::min(kPieceBytes, size - done);
      parent_.Send(Message::kRange, Packer().Number(position_).Number(piece).bytes());
      if (parent_.Receive(bytes_) != Message::kBytes || std::ssize(bytes_) != piece) {
        return arrow::Status::IOError("the parent sent no bytes for offset ", position_);
      }
      bytes_.copy(static_cast<char*>(out) + done, piece);
      position_ += piece;
    }
    return size;
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer,
                          arrow::AllocateBuffer(Available(size)));
    ARROW_RETURN_NOT_OK(Read(buffer->size(), buffer->mutable_data()));
    return buffer;
  }
  arrow::Status Seek(int64_t position) override {
    if (position < 0 || position > length_) {
      return arrow::Status::IOError("offset ", position, " is outside the file");
    }
    position_ = position;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Result<int64_t> GetSize() override { return length_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  int64_t Available(int64_t size) const {
    return std::clamp<int64_t>(size, 0, length_ - position_);
  }

  const Channel parent_;
  const int64_t length_;
  int64_t position_ = 0;
  std::string bytes_;
};

class Output final : public arrow::io::OutputStream {
 public:
  explicit Output(Channel parent) : parent_(parent) {}

  arrow::Status Write(const void* data, int64_t size) override {
    const std::string_view bytes(static_cast<const char*>(data), size);
    for (int64_t done = 0; done < size; done += kPieceBytes) {
      parent_.Send(Message::kBytes, bytes.substr(done, kPieceBytes));
    }
    position_ += size;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  const Channel parent_;
  int64_t position_ = 0;
};

}  // namespace

std::shared_ptr<arrow::io::RandomAccessFile> ReadFromParent(Channel parent, int64_t length) {
  return std::make_shared<Input>(parent, length);
}

arrow::Result<std::shared_ptr<arrow::io::OutputStream>> WriteToParent(Channel parent) {
  return arrow::io::BufferedOutputStream::Create(kPieceBytes, arrow::default_memory_pool(),
                                                 std::make_shared<Output>(parent));
}

}  // namespace tusk::io::columnar
