// Avro's binary encoding. The C library trusts every length that it reads, so bytes are checked
// here before it sees them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/avro/schema.h"

namespace tusk::io {

inline constexpr std::string_view kAvroMagic = "Obj\x01";
inline constexpr int64_t kAvroSyncBytes = 16;
inline constexpr int64_t kMaxAvroLongBytes = 10;
// Of records, arrays, maps and unions within one another. It bounds the stack.
inline constexpr int kMaxAvroDepth = 1000;

void AppendAvroLong(std::string& out, int64_t value);
void AppendAvroBytes(std::string& out, std::string_view bytes);

// The definition of `schema`, if it is only the name of an earlier one.
inline avro_schema_t Definition(avro_schema_t schema) {
  return is_avro_link(schema) ? avro_schema_link_target(schema) : schema;
}

// Takes encoded values from the front of some bytes. After the first failure, which status() keeps,
// every call gives zero or nothing. Bytes that end too soon are kEndOfFile; others are kCorrupt.
class AvroCursor {
 public:
  explicit AvroCursor(std::string_view bytes) : rest_(bytes) {}

  int64_t Long();
  std::string_view Fixed(int64_t size);
  std::string_view Bytes() { return Fixed(Long()); }
  // How many items the next run of an array or map has. Zero ends it.
  int64_t ItemCount();
  // One whole value, checked against `schema`. It may be made of up to `max_values`: nulls take no
  // bytes, so its size alone does not bound the work.
  std::string_view Value(avro_schema_t schema, int64_t max_values = INT64_MAX);

  std::string_view rest() const { return rest_; }
  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }

 private:
  int64_t LongBetween(int64_t least, int64_t most, std::string_view what);
  void Skip(avro_schema_t schema, int depth);
  void Fail(absl::Status status);

  std::string_view rest_;
  int64_t values_ = 0;
  int64_t max_values_ = 0;
  absl::Status status_;
};

}  // namespace tusk::io
