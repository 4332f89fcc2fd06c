#include "io/avro/encoding.h"

namespace tusk::io {

void AppendAvroLong(std::string& out, int64_t value) {
  uint64_t bits = (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
  for (; bits >= 0x80; bits >>= 7) out += static_cast<char>(bits | 0x80);
  out += static_cast<char>(bits);
}

void AppendAvroBytes(std::string& out, std::string_view bytes) {
  AppendAvroLong(out, std::ssize(bytes));
  out += bytes;
}

void AvroCursor::Fail(absl::Status status) {
  if (ok()) status_ = std::move(status);
  rest_ = {};
}

int64_t AvroCursor::Long() {
  uint64_t bits = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const std::string_view next = Fixed(1);
    if (next.empty()) return 0;
    const auto byte = static_cast<uint8_t>(next[0]);
    if (shift == 63 && byte > 1) break;
    bits |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return static_cast<int64_t>((bits >> 1) ^ -(bits & 1));
  }
  Fail(Error(ErrorKind::kCorrupt, "a number has more than 64 bits"));
  return 0;
}

int64_t AvroCursor::LongBetween(int64_t least, int64_t most, std::string_view what) {
  const int64_t value = Long();
  if (value >= least && value <= most) return value;
  Fail(Error(ErrorKind::kCorrupt, "{} is not a valid {}", value, what));
  return 0;
}

std::string_view AvroCursor::Fixed(int64_t size) {
  if (size < 0) {
    Fail(Error(ErrorKind::kCorrupt, "{} is not a valid length", size));
    return {};
  }
  if (size > std::ssize(rest_)) {
    Fail(Error(ErrorKind::kEndOfFile, "a value needs {} bytes but {} remain", size, rest_.size()));
    return {};
  }
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

int64_t AvroCursor::ItemCount() {
  const int64_t count = LongBetween(-INT64_MAX, INT64_MAX, "count");
  if (count < 0) Long();  // The size of the run in bytes.
  return ok() ? std::abs(count) : 0;
}

std::string_view AvroCursor::Value(avro_schema_t schema, int64_t max_values) {
  const std::string_view from = rest_;
  values_ = 0;
  max_values_ = max_values;
  Skip(schema, 0);
  return ok() ? from.substr(0, from.size() - rest_.size()) : std::string_view();
}

void AvroCursor::Skip(avro_schema_t schema, int depth) {
  if (depth > kMaxAvroDepth) {
    return Fail(Error(ErrorKind::kCorrupt, "a record is nested over {} deep", kMaxAvroDepth));
  }
  if (++values_ > max_values_) {
    return Fail(Error(ErrorKind::kCorrupt,
                      "a record holds over {} values; if that is right, raise max_record_values",
                      max_values_));
  }
  schema = Definition(schema);
  switch (avro_typeof(schema)) {
    case AVRO_NULL:
    case AVRO_LINK:
      break;
    case AVRO_BOOLEAN:
      if (const std::string_view byte = Fixed(1); ok() && static_cast<uint8_t>(byte[0]) > 1) {
        Fail(Error(ErrorKind::kCorrupt, "a boolean is neither 0 nor 1"));
      }
      break;
    case AVRO_INT32:
      LongBetween(INT32_MIN, INT32_MAX, "int");
      break;
    case AVRO_INT64:
      Long();
      break;
    case AVRO_FLOAT:
      Fixed(sizeof(float));
      break;
    case AVRO_DOUBLE:
      Fixed(sizeof(double));
      break;
    case AVRO_STRING:
    case AVRO_BYTES:
      Bytes();
      break;
    case AVRO_FIXED:
      Fixed(avro_schema_fixed_size(schema));
      break;
    case AVRO_ENUM:
      LongBetween(0, avro_schema_enum_number_of_symbols(schema) - 1, "enum symbol");
      break;
    case AVRO_UNION: {
      const auto branches = static_cast<int64_t>(avro_schema_union_size(schema));
      const auto branch = static_cast<int>(LongBetween(0, branches - 1, "union branch"));
      if (ok()) Skip(avro_schema_union_branch(schema, branch), depth + 1);
      break;
    }
    case AVRO_RECORD:
      for (size_t i = 0, fields = avro_schema_record_size(schema); i < fields && ok(); ++i) {
        Skip(avro_schema_record_field_get_by_index(schema, static_cast<int>(i)), depth + 1);
      }
      break;
    case AVRO_ARRAY:
    case AVRO_MAP:
      for (int64_t left = ItemCount(); left > 0 && ok(); left = left > 1 ? left - 1 : ItemCount()) {
        const bool is_map = is_avro_map(schema);
        if (is_map) Bytes();
        Skip(is_map ? avro_schema_map_values(schema) : avro_schema_array_items(schema), depth + 1);
      }
      break;
  }
}

}  // namespace tusk::io
