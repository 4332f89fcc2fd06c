#include "io/avro/writer.h"

#include "common/system.h"
#include "io/avro/encoding.h"

namespace tusk::io {

AvroWriter::AvroWriter(fs::Writer& file, std::string name, AvroSchema schema,
                       const AvroCodec& codec, int64_t block_bytes)
    : file_(file),
      name_(std::move(name)),
      schema_(std::move(schema)),
      codec_(codec),
      block_bytes_(block_bytes),
      sync_(RandomBytes(kAvroSyncBytes)) {}

absl::StatusOr<std::unique_ptr<AvroWriter>> AvroWriter::Create(fs::Writer& file, std::string name,
                                                               AvroSchema schema,
                                                               const AvroWriterOptions& options) {
  const absl::StatusOr<const AvroCodec*> codec = AvroCodecNamed(options.codec);
  RETURN_IF_ERROR(WithContext(codec.status(), "cannot write {}", name));
  std::map<std::string, std::string> metadata = options.metadata;
  for (const auto& [key, value] : metadata) {
    if (!key.starts_with("avro.")) continue;
    return Error(ErrorKind::kInvalidArgument,
                 "cannot write {}: Avro reserves the metadata key `{}'; choose another", name, key);
  }
  metadata["avro.schema"] = schema.json();
  metadata["avro.codec"] = options.codec;

  std::string header(kAvroMagic);
  AppendAvroLong(header, std::ssize(metadata));
  for (const auto& [key, value] : metadata) {
    AppendAvroBytes(header, key);
    AppendAvroBytes(header, value);
  }
  AppendAvroLong(header, 0);
  std::unique_ptr<AvroWriter> writer(
      new AvroWriter(file, std::move(name), std::move(schema), **codec, options.block_bytes));
  RETURN_IF_ERROR(writer->Remember(file.Write(header + writer->sync_)));
  return writer;
}

absl::Status AvroWriter::Append(avro_value_t* record) {
  RETURN_IF_ERROR(status_);
  avro_schema_t schema = avro_value_get_schema(record);
  if (schema != schema_.get() && avro_schema_equal(schema, schema_.get()) == 0) {
    return Refuse("it was made from another");
  }
  size_t size = 0;
  if (avro_value_sizeof(record, &size) != 0) return Refuse(avro_strerror());
  record_.resize(size);
  avro_writer_t out = avro_writer_memory(record_.data(), std::ssize(record_));
  const bool encoded = out != nullptr && avro_value_write(out, record) == 0;
  if (out != nullptr) avro_writer_free(out);
  return encoded ? AppendEncoded(record_) : Refuse(avro_strerror());
}

absl::Status AvroWriter::AppendEncoded(std::string_view record) {
  RETURN_IF_ERROR(status_);
  AvroCursor in(record);
  in.Value(schema_.get(), /*max_values=*/INT32_MAX);
  if (!in.ok()) return Refuse(MessageOf(in.status()));
  if (!in.rest().empty()) return Refuse(fmt::format("{} bytes are left over", in.rest().size()));
  block_ += record;
  ++records_;
  // Some records take no bytes.
  return std::max(std::ssize(block_), records_) >= block_bytes_ ? EndBlock() : absl::OkStatus();
}

absl::Status AvroWriter::Flush() {
  RETURN_IF_ERROR(EndBlock());
  return Remember(file_.Flush());
}

absl::Status AvroWriter::Close() {
  RETURN_IF_ERROR(EndBlock());
  RETURN_IF_ERROR(Remember(file_.Close()));
  status_ = Error(ErrorKind::kIo, "cannot write {}: it is closed", name_);
  return absl::OkStatus();
}

absl::Status AvroWriter::EndBlock() {
  if (!status_.ok() || records_ == 0) return status_;
  RETURN_IF_ERROR(Remember(codec_.compress(block_, stored_)));
  block_.clear();
  AppendAvroLong(block_, std::exchange(records_, 0));
  AppendAvroBytes(block_, stored_);
  block_ += sync_;
  const absl::Status written = file_.Write(block_);
  block_.clear();
  return Remember(written);
}

absl::Status AvroWriter::Refuse(std::string_view reason) const {
  return Error(ErrorKind::kInvalidArgument, "a record does not fit the schema of {}: {}", name_,
               reason);
}

absl::Status AvroWriter::Remember(const absl::Status& result) {
  status_ = WithContext(result, "cannot write {}", name_);
  return status_;
}

}  // namespace tusk::io
