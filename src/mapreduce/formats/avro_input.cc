#include <cstring>

#include "common/log.h"
#include "io/avro/encoding.h"
#include "mapreduce/formats/avro.h"

namespace tusk {
namespace {

std::unique_ptr<io::AvroReader> OpenSplit(const InputFile& file) {
  io::AvroReaderOptions options = io::AvroReaderOptions::From(file.configuration);
  options.start = file.start;
  options.length = file.length;
  return OrThrow(io::AvroReader::Open(*file.reader, file.uri, options));
}

template <typename T>
T LoadLittleEndian(std::string_view bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof(T));
  return value;
}

}  // namespace

AvroInput::AvroInput(const InputFile& file) : reader_(OpenSplit(file)), record_(*reader_) {}

bool AvroInput::Next() {
  if (reader_->Next()) return true;
  OrThrow(reader_->status());
  if (!reader_->warning().ok()) LogWarning("{}", reader_->warning());
  return false;
}

// The reader has checked the record against the schema, so no step here can fail.
AvroRecord::Field AvroRecord::Find(std::string_view name) const {
  avro_schema_t record = schema().get();
  const int fields = is_avro_record(record) ? static_cast<int>(avro_schema_record_size(record)) : 0;
  io::AvroCursor in(reader_.encoded());
  for (int i = 0; i < fields; ++i) {
    avro_schema_t field = io::Definition(avro_schema_record_field_get_by_index(record, i));
    if (name != avro_schema_record_field_name(record, i)) {
      in.Value(field);
      continue;
    }
    if (is_avro_union(field)) {
      field = io::Definition(avro_schema_union_branch(field, static_cast<int>(in.Long())));
    }
    return {.schema = field, .bytes = in.rest()};
  }
  ThrowInvalid("the record has no field '{}'; its schema is {}", name, schema().json());
}

bool AvroRecord::IsNull(std::string_view field) const { return is_avro_null(Find(field).schema); }

template <typename T>
T AvroRecord::Get(std::string_view field) const {
  const auto [type, bytes] = Find(field);
  io::AvroCursor in(bytes);
  if constexpr (std::same_as<T, bool>) {
    if (is_avro_boolean(type)) return bytes[0] != 0;
  } else if constexpr (std::same_as<T, int64_t>) {
    if (is_avro_int32(type) || is_avro_int64(type)) return in.Long();
  } else if constexpr (std::same_as<T, double>) {
    if (is_avro_float(type)) return LoadLittleEndian<float>(bytes);
    if (is_avro_double(type)) return LoadLittleEndian<double>(bytes);
  } else {
    if (is_avro_string(type) || is_avro_bytes(type)) return in.Bytes();
    if (is_avro_fixed(type)) return in.Fixed(avro_schema_fixed_size(type));
    if (is_avro_enum(type)) return avro_schema_enum_get(type, static_cast<int>(in.Long()));
  }
  ThrowInvalid("the field '{}' is {}, which is not the type asked for{}", field,
               avro_schema_type_name(type), is_avro_null(type) ? "; check IsNull first" : "");
}

template bool AvroRecord::Get(std::string_view) const;
template int64_t AvroRecord::Get(std::string_view) const;
template double AvroRecord::Get(std::string_view) const;
template std::string_view AvroRecord::Get(std::string_view) const;

}  // namespace tusk
