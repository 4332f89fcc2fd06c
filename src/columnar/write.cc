#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>

#include <map>

#include "columnar/formats.h"
#include "columnar/parent_file.h"
#include "columnar/serve.h"

namespace tusk::io::columnar {
namespace {

using ArrayResult = arrow::Result<std::shared_ptr<arrow::Array>>;

arrow::Result<arrow::Compression::type> CodecNamed(std::string_view name, bool is_orc) {
  using arrow::Compression;
  if (name.empty()) name = is_orc ? "zlib" : "snappy";
  std::map<std::string_view, Compression::type> codecs = {
      {"none", Compression::UNCOMPRESSED}, {"snappy", Compression::SNAPPY},
      {"gzip", Compression::GZIP},         {"zlib", Compression::GZIP},
      {"zstd", Compression::ZSTD},         {"lz4", Compression::LZ4}};
  if (!is_orc) codecs["brotli"] = Compression::BROTLI;
  if (codecs.contains(name)) return codecs[name];
  std::string known;
  for (const auto& [other, codec] : codecs) known.append(known.empty() ? "" : ", ").append(other);
  return arrow::Status::KeyError(is_orc ? "ORC" : "Parquet", " has no codec \"", name,
                                 "\"; use one of: ", known);
}

// `kGet` is the member of ColumnView that gives a `Value`, perhaps widened.
template <typename Builder, typename Value, auto kGet>
ArrayResult Build(const ColumnView& column) {
  const size_t rows = column.present.size();
  Builder builder;
  ARROW_RETURN_NOT_OK(builder.Reserve(rows));
  if constexpr (std::derived_from<Builder, arrow::BinaryBuilder>) {
    ARROW_RETURN_NOT_OK(builder.ReserveData(column.text.size()));
  }
  for (size_t i = 0; i < rows; ++i) {
    column.IsNull(i) ? builder.UnsafeAppendNull()
                     : builder.UnsafeAppend(static_cast<Value>((column.*kGet)(i)));
  }
  return builder.Finish();
}

ArrayResult ArrayOf(ColumnType type, const ColumnView& column) {
  switch (type) {
    case ColumnType::kBool:
      return Build<arrow::BooleanBuilder, bool, &ColumnView::Integer>(column);
    case ColumnType::kInt32:
      return Build<arrow::Int32Builder, int32_t, &ColumnView::Integer>(column);
    case ColumnType::kInt64:
      return Build<arrow::Int64Builder, int64_t, &ColumnView::Integer>(column);
    case ColumnType::kFloat:
      return Build<arrow::FloatBuilder, float, &ColumnView::Real>(column);
    case ColumnType::kDouble:
      return Build<arrow::DoubleBuilder, double, &ColumnView::Real>(column);
    case ColumnType::kString:
      return Build<arrow::StringBuilder, std::string_view, &ColumnView::Text>(column);
    case ColumnType::kBinary:
      return Build<arrow::BinaryBuilder, std::string_view, &ColumnView::Text>(column);
    default:
      return arrow::Status::NotImplemented("cannot write values of type ", NameOf(type));
  }
}

arrow::Result<std::shared_ptr<arrow::Schema>> SchemaOf(const std::vector<Column>& columns) {
  arrow::FieldVector fields;
  for (const Column& column : columns) {
    ARROW_ASSIGN_OR_RAISE(const auto empty, ArrayOf(column.type, {}));
    fields.push_back(arrow::field(column.name, empty->type(), column.nullable));
  }
  return arrow::schema(std::move(fields));
}

}  // namespace

arrow::Status ServeWrite(Channel parent, Unpacker request) {
  const bool is_orc = request.Number<ColumnarFormat>() == ColumnarFormat::kOrc;
  SinkOptions options;
  ARROW_ASSIGN_OR_RAISE(options.codec, CodecNamed(request.Text(), is_orc));
  options.group_bytes = request.Number();
  const std::vector<Column> columns = request.Columns();
  ARROW_ASSIGN_OR_RAISE(options.schema, SchemaOf(columns));
  ARROW_ASSIGN_OR_RAISE(const OutputFile file, WriteToParent(parent));
  ARROW_ASSIGN_OR_RAISE(const auto sink, (is_orc ? CreateOrc : CreateParquet)(file, options));

  std::string payload;
  std::vector<ColumnView> views(columns.size());
  while (true) {
    parent.Send(Message::kDone);
    const std::optional<Message> message = parent.Receive(payload);
    if (message == Message::kDone) break;
    Unpacker fields(payload);
    const size_t rows = fields.Batch(views);
    if (message != Message::kBatch || !fields.ok()) return arrow::Status::IOError("no batch came");
    arrow::ArrayVector arrays(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(arrays[i], ArrayOf(columns[i].type, views[i]));
    }
    ARROW_RETURN_NOT_OK(
        sink->Write(*arrow::RecordBatch::Make(options.schema, rows, std::move(arrays))));
  }
  ARROW_RETURN_NOT_OK(sink->Close());
  return file->Close();
}

}  // namespace tusk::io::columnar
