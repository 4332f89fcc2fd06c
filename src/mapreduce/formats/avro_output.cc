#include <array>

#include "common/keys/job_formats.h"
#include "io/avro/encoding.h"
#include "mapreduce/formats/avro.h"

namespace tusk::mapreduce {
namespace {

// By ColumnType: the Avro type of such a column, and another that can hold it.
struct AvroType {
  std::string_view name;
  avro_type_t own;
  avro_type_t other;
};
constexpr std::array<AvroType, 7> kAvroTypes = {{{"boolean", AVRO_BOOLEAN, AVRO_BOOLEAN},
                                                 {"int", AVRO_INT32, AVRO_INT64},
                                                 {"long", AVRO_INT64, AVRO_INT64},
                                                 {"float", AVRO_FLOAT, AVRO_DOUBLE},
                                                 {"double", AVRO_DOUBLE, AVRO_DOUBLE},
                                                 {"string", AVRO_STRING, AVRO_BYTES},
                                                 {"bytes", AVRO_BYTES, AVRO_BYTES}}};

const AvroType& AvroTypeOf(const Column& column) {
  return kAvroTypes[static_cast<size_t>(column.type)];
}

// The parser refuses any name that would have needed escaping.
std::string SchemaOf(const std::vector<Column>& columns) {
  std::vector<std::string> fields;
  for (const Column& column : columns) {
    const std::string type = fmt::format(R"("{}")", AvroTypeOf(column).name);
    fields.push_back(fmt::format(R"({{"name":"{}","type":{}}})", column.name,
                                 column.nullable ? R"(["null",)" + type + "]" : type));
  }
  return fmt::format(R"({{"type":"record","name":"KeyValuePair",)"
                     R"("namespace":"org.apache.avro.mapreduce","fields":[{}]}})",
                     fmt::join(fields, ","));
}

std::string CodecOf(const OutputFile& file) {
  const io::Codec* const codec = file.codec();
  if (codec == nullptr) return "null";
  if (file.configuration().IsSet(keys::kAvroOutputCodec)) {
    return file.configuration().Get(keys::kAvroOutputCodec);
  }
  if (codec->suffix() == ".snappy") return "snappy";
  if (codec->suffix() == ".bz2") return "bzip2";
  return codec->suffix() == ".zst" ? "zstandard" : "deflate";
}

template <typename T>
void AppendLittleEndian(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

}  // namespace

AvroRows::AvroRows(const OutputFile& file, const std::optional<std::vector<Column>>& columns) {
  std::string json = file.configuration().Get(keys::kAvroOutputSchema);
  if (json.empty()) {
    if (!columns)
      ThrowInvalid("encoded records need a schema; set {}", keys::kAvroOutputSchema.name());
    json = SchemaOf(*columns);
  }
  io::AvroSchema schema = OrThrow(io::AvroSchema::Parse(json));
  if (columns) {
    avro_schema_t record = schema.get();
    if (!is_avro_record(record) || avro_schema_record_size(record) != columns->size()) {
      ThrowInvalid("{} must be a record of {} fields, one for each part of the job's output",
                   keys::kAvroOutputSchema.name(), columns->size());
    }
    for (int i = 0; i < std::ssize(*columns); ++i) {
      slots_.push_back(SlotFor((*columns)[i], avro_schema_record_field_get_by_index(record, i),
                               avro_schema_record_field_name(record, i)));
    }
  }
  file_ = file.Create(".avro");
  writer_ = OrThrow(
      io::AvroWriter::Create(*file_, file.name(), std::move(schema), {.codec = CodecOf(file)}));
}

AvroRows::Slot AvroRows::SlotFor(const Column& column, avro_schema_t field,
                                 std::string_view field_name) {
  const AvroType& wanted = AvroTypeOf(column);
  const bool is_union = is_avro_union(field);
  Slot slot;
  for (int i = 0; i < (is_union ? static_cast<int>(avro_schema_union_size(field)) : 1); ++i) {
    const avro_type_t type = avro_typeof(is_union ? avro_schema_union_branch(field, i) : field);
    if (type == AVRO_NULL) slot.null_branch = i;
    if (type == wanted.own || (type == wanted.other && slot.type == AVRO_NULL)) {
      slot.type = type;
      slot.branch = is_union ? i : -1;
    }
  }
  if (slot.type == AVRO_NULL || (column.nullable && slot.null_branch < 0)) {
    ThrowInvalid("the field '{}' of {} cannot hold the {}{} that the job writes there", field_name,
                 keys::kAvroOutputSchema.name(), column.nullable ? "optional " : "", wanted.name);
  }
  return slot;
}

const AvroRows::Slot& AvroRows::BeginCell() {
  const Slot& slot = slots_[next_slot_++];
  if (slot.branch >= 0) io::AppendAvroLong(record_, slot.branch);
  return slot;
}

void AvroRows::Add(bool value) {
  BeginCell();
  record_.push_back(value ? 1 : 0);
}

void AvroRows::Add(int64_t value) {
  BeginCell();
  io::AppendAvroLong(record_, value);
}

void AvroRows::Add(double value) {
  if (BeginCell().type == AVRO_DOUBLE) return AppendLittleEndian(record_, value);
  AppendLittleEndian(record_, static_cast<float>(value));
}

void AvroRows::Add(std::string_view value) {
  BeginCell();
  io::AppendAvroBytes(record_, value);
}

void AvroRows::AddNull() { io::AppendAvroLong(record_, slots_[next_slot_++].null_branch); }

void AvroRows::EndRow() {
  AddEncoded(record_);
  record_.clear();
  next_slot_ = 0;
}

}  // namespace tusk::mapreduce
