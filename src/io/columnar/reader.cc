#include "io/columnar/reader.h"

#include <algorithm>

#include "io/columnar/child.h"

namespace tusk::io {
namespace {

using columnar::Message;

absl::StatusOr<ColumnarFormat> FormatOf(fs::Reader& file) {
  std::string magic(4, '\0');
  RETURN_IF_ERROR(file.ReadAt(0, magic).status());
  if (magic == "PAR1") return ColumnarFormat::kParquet;
  if (magic.starts_with("ORC")) return ColumnarFormat::kOrc;
  if (magic == "PARE") return Error(ErrorKind::kUnsupported, "encrypted Parquet is not supported");
  return Error(ErrorKind::kCorrupt, "not a Parquet or ORC file: neither's magic is at offset 0");
}

}  // namespace

ColumnarReader::ColumnarReader(fs::Reader& file, std::string name)
    : file_(file), name_(std::move(name)) {}

ColumnarReader::~ColumnarReader() = default;

absl::StatusOr<std::unique_ptr<ColumnarReader>> ColumnarReader::Open(
    fs::Reader& file, std::string name, const ColumnarReaderOptions& options) {
  std::unique_ptr<ColumnarReader> reader(new ColumnarReader(file, std::move(name)));
  RETURN_IF_ERROR(WithContext(reader->Start(options), "{}", reader->name_));
  return reader;
}

absl::Status ColumnarReader::Start(const ColumnarReaderOptions& options) {
  if (options.start < 0 || options.length < 0) {
    return Error(ErrorKind::kInvalidArgument, "a split's start and length cannot be negative");
  }
  ASSIGN_OR_RETURN(const ColumnarFormat format, FormatOf(file_));
  ASSIGN_OR_RETURN(child_, columnar::Child::Start());
  const int64_t end = options.start + std::min(options.length, INT64_MAX - options.start);
  columnar::Packer request;
  request.Number(format).Number(file_.length()).Number(options.start).Number(end);
  request.Number(options.max_memory_bytes);
  for (const std::string& column : options.columns) request.Text(column);
  child_->Send(Message::kRead, request.bytes());

  ASSIGN_OR_RETURN(const Message message, ServeUntilMessage());
  columnar::Unpacker fields(message_);
  row_.columns_ = fields.Columns();
  row_.views_.resize(row_.size());
  return message == Message::kColumns && fields.ok() ? absl::OkStatus() : columnar::ProtocolError();
}

// Gives the child the bytes that it asks for, until it says something else.
absl::StatusOr<Message> ColumnarReader::ServeUntilMessage() {
  while (true) {
    ASSIGN_OR_RETURN(const Message message, child_->Receive(message_));
    if (message != Message::kRange) return message;
    columnar::Unpacker fields(message_);
    const int64_t offset = fields.Number();
    const auto size = fields.Number<size_t>();
    if (offset < 0 || size > columnar::kMaxMessageBytes) return columnar::ProtocolError();
    range_.resize(size);
    ASSIGN_OR_RETURN(const size_t count, file_.ReadAt(offset, range_));
    if (count < size) {
      return Error(ErrorKind::kEndOfFile, "the file has shrunk to offset {}", offset + count);
    }
    child_->Send(Message::kBytes, range_);
  }
}

absl::Status ColumnarReader::ReceiveBatch() {
  ASSIGN_OR_RETURN(const Message message, ServeUntilMessage());
  if (message == Message::kDone) return absl::OkStatus();
  columnar::Unpacker fields(message_);
  const size_t rows = fields.Batch(row_.views_);
  if (message != Message::kBatch || !fields.ok() || rows == 0) return columnar::ProtocolError();
  batch_rows_ = rows;
  return absl::OkStatus();
}

bool ColumnarReader::NextBatch() {
  row_.index_ = 0;
  batch_rows_ = 0;
  if (child_ == nullptr) return false;
  status_ = WithContext(ReceiveBatch(), "{}", name_);
  if (batch_rows_ == 0) child_.reset();
  return batch_rows_ > 0;
}

}  // namespace tusk::io
