// Owners of the schemas and values of Avro's C library.
#pragma once

#include <avro.h>

#include <memory>
#include <string>
#include <string_view>

#include "common/errors.h"

namespace tusk::io {

// Immutable. Copies share the parsed form.
class AvroSchema {
 public:
  static absl::StatusOr<AvroSchema> Parse(std::string_view json) {
    avro_schema_t schema = nullptr;
    if (avro_schema_from_json_length(json.data(), json.size(), &schema) != 0) {
      return Error(ErrorKind::kInvalidArgument, "the schema is not valid: {}", avro_strerror());
    }
    return AvroSchema(json, schema);
  }

  avro_schema_t get() const { return schema_.get(); }
  // As given, with the defaults and logical types that the parsed form drops.
  const std::string& json() const { return json_; }

 private:
  AvroSchema(std::string_view json, avro_schema_t schema)
      : json_(json), schema_(schema, avro_schema_decref) {}

  std::string json_;
  std::shared_ptr<avro_obj_t> schema_;
};

// A generic value, for the library's avro_value_* calls. Not thread-safe.
class AvroValue {
 public:
  static absl::StatusOr<AvroValue> Make(const AvroSchema& schema) {
    avro_value_iface_t* type = avro_generic_class_from_schema(schema.get());
    avro_value_t value{};
    const bool made = type != nullptr && avro_generic_value_new(type, &value) == 0;
    if (type != nullptr) avro_value_iface_decref(type);
    if (!made) return Error(ErrorKind::kIo, "cannot make an Avro value: {}", avro_strerror());
    return AvroValue(value);
  }

  avro_value_t* get() const { return value_.get(); }

 private:
  struct Release {
    void operator()(avro_value_t* value) const {
      avro_value_decref(value);
      delete value;
    }
  };

  explicit AvroValue(avro_value_t value) : value_(new avro_value_t(value)) {}

  std::unique_ptr<avro_value_t, Release> value_;
};

}  // namespace tusk::io
