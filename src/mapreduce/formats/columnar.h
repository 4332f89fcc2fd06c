// Parquet and ORC files as a job's input and output.
#pragma once

#include <memory>
#include <vector>

#include "io/columnar/reader.h"
#include "io/columnar/writer.h"
#include "mapreduce/api/failure.h"
#include "mapreduce/formats/columns.h"

namespace tusk {

using Row = io::Row;

// Reads both formats. Map is given a Row of the columns that tusk.input.columns names, and no key.
class ColumnarInput {
 public:
  static bool IsSplittable(const InputFile& /*file*/) { return true; }
  explicit ColumnarInput(const InputFile& file);

  bool Next() {
    if (reader_->Next()) [[likely]] {
      return true;
    }
    OrThrow(reader_->status());
    return false;
  }
  const Row& value() const { return reader_->row(); }

 private:
  const std::unique_ptr<io::ColumnarReader> reader_;
};

namespace mapreduce {

struct ColumnarRows {
  ColumnarRows(const OutputFile& output, io::ColumnarFormat format, std::vector<Column> columns);

  const std::unique_ptr<fs::Writer> file;
  const std::unique_ptr<io::ColumnarWriter> writer;
};

// Each row is the parts of the key and the value.
template <io::ColumnarFormat kFormat>
struct ColumnarOutput {
  static constexpr bool kTriedAtSubmission = true;

  template <typename Key, typename Value>
  class Writer {
   public:
    explicit Writer(const OutputFile& file) : rows_(file, kFormat, ColumnsOf<Key, Value>(file)) {}

    void Write(const View<Key>& key, const View<Value>& value) {
      Cells<Key>::AddTo(*rows_.writer, key);
      Cells<Value>::AddTo(*rows_.writer, value);
      OrThrow(rows_.writer->EndRow());
    }
    void Close() { OrThrow(rows_.writer->Close()); }

   private:
    ColumnarRows rows_;
  };
};

}  // namespace mapreduce

using ParquetOutput = mapreduce::ColumnarOutput<io::ColumnarFormat::kParquet>;
using OrcOutput = mapreduce::ColumnarOutput<io::ColumnarFormat::kOrc>;

}  // namespace tusk
