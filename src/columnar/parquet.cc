#include <arrow/util/byte_size.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>

#include <utility>

#include "columnar/formats.h"

namespace tusk::io::columnar {
namespace {

// For each column being read, so that memory does not grow with the row group.
constexpr int64_t kColumnBufferBytes = 1 << 20;

void AddLeaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const parquet::arrow::SchemaField& child : field.children) AddLeaves(child, leaves);
}

Group Describe(const parquet::RowGroupMetaData& metadata) {
  Group group = {.rows = metadata.num_rows()};
  // The group's own offset and size are optional, and some writers get them wrong.
  for (int i = 0; i < metadata.num_columns(); ++i) {
    const auto chunk = metadata.ColumnChunk(i);
    if (i == 0) {
      const bool has_dictionary =
          chunk->has_dictionary_page() && chunk->dictionary_page_offset() > 0;
      group.offset = has_dictionary ? chunk->dictionary_page_offset() : chunk->data_page_offset();
    }
    __builtin_add_overflow(group.length, chunk->total_compressed_size(), &group.length);
  }
  return group;
}

class ParquetSource final : public Source {
 public:
  explicit ParquetSource(std::unique_ptr<parquet::arrow::FileReader> reader)
      : reader_(std::move(reader)) {}

  arrow::Result<std::shared_ptr<arrow::Schema>> Schema() override {
    std::shared_ptr<arrow::Schema> schema;
    ARROW_RETURN_NOT_OK(reader_->GetSchema(&schema));
    return schema;
  }

  std::vector<Group> Groups() override {
    const auto metadata = reader_->parquet_reader()->metadata();
    std::vector<Group> groups(metadata->num_row_groups());
    uint64_t rows = 0;
    for (int i = 0; i < std::ssize(groups); ++i) {
      groups[i] = Describe(*metadata->RowGroup(i));
      rows += groups[i].rows;
    }
    if (std::cmp_less(rows, metadata->num_rows())) {
      throw parquet::ParquetException("the row groups have ", rows, " of ", metadata->num_rows(),
                                      " rows");
    }
    return groups;
  }

  arrow::Result<std::shared_ptr<arrow::RecordBatchReader>> ReadGroup(
      int group, const std::vector<int>& fields) override {
    std::vector<int> leaves;
    for (const int field : fields) AddLeaves(reader_->manifest().schema_fields[field], leaves);
    return reader_->GetRecordBatchReader({group}, leaves);
  }

 private:
  const std::unique_ptr<parquet::arrow::FileReader> reader_;
};

class ParquetSink final : public Sink {
 public:
  ParquetSink(std::unique_ptr<parquet::arrow::FileWriter> writer, int64_t group_bytes)
      : writer_(std::move(writer)), group_bytes_(group_bytes) {}

  arrow::Status Write(const arrow::RecordBatch& batch) override {
    if (held_bytes_ >= group_bytes_) {
      ARROW_RETURN_NOT_OK(writer_->NewBufferedRowGroup());
      held_bytes_ = 0;
    }
    held_bytes_ += arrow::util::TotalBufferSize(batch);
    return writer_->WriteRecordBatch(batch);
  }

  arrow::Status Close() override { return writer_->Close(); }

 private:
  const std::unique_ptr<parquet::arrow::FileWriter> writer_;
  const int64_t group_bytes_;
  int64_t held_bytes_ = 0;  // Before encoding.
};

}  // namespace

arrow::Result<std::unique_ptr<Source>> OpenParquet(const InputFile& file) {
  parquet::ReaderProperties properties;
  properties.enable_buffered_stream();
  properties.set_buffer_size(kColumnBufferBytes);
  properties.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties arrow_properties(/*use_threads=*/false);
  arrow_properties.set_batch_size(kBatchRows);
  arrow_properties.set_pre_buffer(false);
  // In nanoseconds, dates such as Hive's customary 9999-12-31 would wrap around.
  arrow_properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);

  parquet::arrow::FileReaderBuilder builder;
  ARROW_RETURN_NOT_OK(builder.Open(file, properties));
  ARROW_ASSIGN_OR_RAISE(auto reader, builder.properties(arrow_properties)->Build());
  return std::make_unique<ParquetSource>(std::move(reader));
}

arrow::Result<std::unique_ptr<Sink>> CreateParquet(const OutputFile& file,
                                                   const SinkOptions& options) {
  parquet::WriterProperties::Builder properties;
  properties.compression(options.codec)->enable_page_checksum()->max_row_group_length(INT32_MAX);
  ARROW_ASSIGN_OR_RAISE(
      auto writer, parquet::arrow::FileWriter::Open(*options.schema, arrow::default_memory_pool(),
                                                    file, properties.build()));
  return std::make_unique<ParquetSink>(std::move(writer), options.group_bytes);
}

}  // namespace tusk::io::columnar
