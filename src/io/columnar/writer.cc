#include "io/columnar/writer.h"

#include <algorithm>
#include <set>

#include "io/columnar/child.h"

namespace tusk::io {
namespace {

using columnar::Message;

constexpr int64_t kBatchBytes = 256 * kKiB;

absl::Status CheckOptions(const ColumnarWriterOptions& options) {
  constexpr ErrorKind kKind = ErrorKind::kInvalidArgument;
  if (options.columns.empty()) return Error(kKind, "a file needs at least one column");
  if (options.group_bytes <= 0) return Error(kKind, "group_bytes must be positive");
  std::set<std::string_view> names;
  for (const auto& [name, type, nullable] : options.columns) {
    if (name.empty()) return Error(kKind, "a column has no name");
    if (!names.insert(name).second) return Error(kKind, "two columns are named \"{}\"", name);
    if (type > ColumnType::kBinary) {
      return Error(kKind, "column \"{}\" is of type {}, which can only be read", name,
                   NameOf(type));
    }
  }
  return absl::OkStatus();
}

}  // namespace

ColumnarWriter::ColumnarWriter(fs::Writer& file, std::string name,
                               const ColumnarWriterOptions& options)
    : file_(file),
      name_(std::move(name)),
      batch_bytes_(std::min(kBatchBytes, options.group_bytes)),
      columns_(options.columns),
      builders_(options.columns.size()) {
  columns_.push_back({.type = ColumnType::kNested, .nullable = false});
}

ColumnarWriter::~ColumnarWriter() = default;

absl::StatusOr<std::unique_ptr<ColumnarWriter>> ColumnarWriter::Create(
    fs::Writer& file, std::string name, const ColumnarWriterOptions& options) {
  std::unique_ptr<ColumnarWriter> writer(new ColumnarWriter(file, std::move(name), options));
  RETURN_IF_ERROR(writer->Remember(writer->Start(options)));
  return writer;
}

absl::Status ColumnarWriter::Start(const ColumnarWriterOptions& options) {
  RETURN_IF_ERROR(CheckOptions(options));
  ASSIGN_OR_RETURN(child_, columnar::Child::Start());
  outgoing_.Number(options.format).Text(options.codec).Number(options.group_bytes);
  RETURN_IF_ERROR(Request(Message::kWrite, outgoing_.Columns(options.columns).bytes()));
  return AwaitChild();
}

absl::Status ColumnarWriter::Remember(const absl::Status& result) {
  if (status_.ok()) status_ = WithContext(result, "{}", name_);
  return status_;
}

void ColumnarWriter::Refuse(std::string_view what) {
  const auto& [name, type, nullable] = columns_[next_];
  Remember(
      next_ == builders_.size()
          ? Error(ErrorKind::kInvalidArgument, "a row has more values than the {} columns", next_)
          : Error(ErrorKind::kInvalidArgument, "column \"{}\" ({}{}) cannot take {}", name,
                  NameOf(type), nullable ? "" : ", not nullable", what))
      .IgnoreError();
}

absl::Status ColumnarWriter::RefuseRow() {
  return Remember(Error(ErrorKind::kInvalidArgument, "a row has no value for column \"{}\"",
                        columns_[next_].name));
}

// Does not wait for the answer, so the child encodes one batch while we fill the next.
absl::Status ColumnarWriter::Request(Message message, std::string_view payload) {
  RETURN_IF_ERROR(AwaitChild());
  child_->Send(message, payload);
  child_is_busy_ = true;
  return absl::OkStatus();
}

absl::Status ColumnarWriter::AwaitChild() {
  while (child_is_busy_) {
    ASSIGN_OR_RETURN(const Message message, child_->Receive(incoming_));
    if (message == Message::kBytes) {
      RETURN_IF_ERROR(file_.Write(incoming_));
    } else if (message == Message::kDone) {
      child_is_busy_ = false;
    } else {
      return columnar::ProtocolError();
    }
  }
  return absl::OkStatus();
}

absl::Status ColumnarWriter::SendBatch() {
  outgoing_.Clear().Batch(std::exchange(rows_, 0), builders_);
  for (ColumnBuilder& builder : builders_) builder.Clear();
  bytes_ = 0;
  return Request(Message::kBatch, outgoing_.bytes());
}

absl::Status ColumnarWriter::Finish() {
  if (next_ > 0) return Error(ErrorKind::kInvalidArgument, "the last row has had no EndRow");
  if (rows_ > 0) RETURN_IF_ERROR(SendBatch());
  RETURN_IF_ERROR(Request(Message::kDone, ""));
  RETURN_IF_ERROR(AwaitChild());
  child_.reset();
  return file_.Close();
}

absl::Status ColumnarWriter::Close() {
  RETURN_IF_ERROR(status_);
  RETURN_IF_ERROR(Remember(Finish()));
  Remember(Error(ErrorKind::kInvalidArgument, "the file is closed")).IgnoreError();
  return absl::OkStatus();
}

}  // namespace tusk::io
