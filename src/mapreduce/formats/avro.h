// Avro data files as a job's input and output.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/avro/reader.h"
#include "io/avro/text.h"
#include "io/avro/writer.h"
#include "mapreduce/api/failure.h"
#include "mapreduce/formats/columns.h"

namespace tusk {

// One record of an Avro file. It and what it returns last until the next. Its functions throw.
class AvroRecord {
 public:
  explicit AvroRecord(io::AvroReader& reader) : reader_(reader) {}

  // A field, by name, through any union. T is bool, int64_t (for an int too), double (for a float
  // too) or std::string_view (for a string, bytes, a fixed or an enum).
  template <typename T>
  T Get(std::string_view field) const;
  bool IsNull(std::string_view field) const;

  // For nested data, through Avro's own avro_value_* calls.
  avro_value_t* value() const { return OrThrow(reader_.Decode()); }
  void AppendJson(std::string& out) const { io::AppendAvroJson(schema(), reader_.encoded(), out); }
  Encoded encoded() const { return {reader_.encoded()}; }
  const io::AvroSchema& schema() const { return reader_.schema(); }

 private:
  struct Field {
    avro_schema_t schema;
    std::string_view bytes;  // From its start to the record's end.
  };

  Field Find(std::string_view name) const;

  io::AvroReader& reader_;
};

// Map is given an AvroRecord, and no key.
class AvroInput {
 public:
  static bool IsSplittable(const InputFile& /*file*/) { return true; }
  explicit AvroInput(const InputFile& file);

  bool Next();
  const AvroRecord& value() const { return record_; }

 private:
  const std::unique_ptr<io::AvroReader> reader_;
  const AvroRecord record_;
};

namespace mapreduce {

// Writes records cell by cell, or whole.
class AvroRows {
 public:
  // Without `columns`, records come encoded, and the job's settings must give the schema.
  AvroRows(const OutputFile& file, const std::optional<std::vector<Column>>& columns);

  void Add(bool value);
  void Add(int32_t value) { Add(int64_t{value}); }
  void Add(int64_t value);
  void Add(float value) { Add(double{value}); }
  void Add(double value);
  void Add(std::string_view value);
  void AddNull();
  void EndRow();

  void AddEncoded(std::string_view record) { OrThrow(writer_->AppendEncoded(record)); }
  void Close() { OrThrow(writer_->Close()); }

 private:
  // Where a column goes. The branches are -1 outside a union.
  struct Slot {
    avro_type_t type = AVRO_NULL;
    int branch = -1;
    int null_branch = -1;
  };

  static Slot SlotFor(const Column& column, avro_schema_t field, std::string_view field_name);
  const Slot& BeginCell();

  std::unique_ptr<fs::Writer> file_;
  std::unique_ptr<io::AvroWriter> writer_;
  std::vector<Slot> slots_;
  size_t next_slot_ = 0;
  std::string record_;
};

}  // namespace mapreduce

// Each record is the parts of the key and the value, as fields in order. Or one of the two is
// Encoded, and it alone is the record.
struct AvroOutput {
  static constexpr bool kTriedAtSubmission = true;

  template <typename Key, typename Value>
  class Writer {
   public:
    explicit Writer(const OutputFile& file) : rows_(file, Columns(file)) {}

    void Write(const mapreduce::View<Key>& key, const mapreduce::View<Value>& value) {
      if constexpr (std::same_as<Value, Encoded>) {
        rows_.AddEncoded(value.bytes);
      } else if constexpr (std::same_as<Key, Encoded>) {
        rows_.AddEncoded(key.bytes);
      } else {
        mapreduce::Cells<Key>::AddTo(rows_, key);
        mapreduce::Cells<Value>::AddTo(rows_, value);
        rows_.EndRow();
      }
    }
    void Close() { rows_.Close(); }

   private:
    static std::optional<std::vector<io::Column>> Columns(const OutputFile& file) {
      if constexpr (std::same_as<Key, Encoded> || std::same_as<Value, Encoded>) {
        return std::nullopt;
      } else {
        return mapreduce::ColumnsOf<Key, Value>(file);
      }
    }

    mapreduce::AvroRows rows_;
  };
};

}  // namespace tusk
