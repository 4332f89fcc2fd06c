#include "mapreduce/formats/columnar.h"

#include <absl/strings/ascii.h>

#include "common/keys/job_formats.h"

namespace tusk {
namespace {

std::string CodecOf(const OutputFile& output, io::ColumnarFormat format) {
  const TextKey& key =
      format == io::ColumnarFormat::kParquet ? keys::kParquetCodec : keys::kOrcCodec;
  const std::string name = absl::AsciiStrToLower(output.configuration().Get(key));
  return name == "uncompressed" ? "none" : name;
}

}  // namespace

ColumnarInput::ColumnarInput(const InputFile& file)
    : reader_(OrThrow(
          io::ColumnarReader::Open(*file.reader, file.uri,
                                   {.start = file.start,
                                    .length = file.length,
                                    .columns = file.configuration.Get(keys::kInputColumns)}))) {}

mapreduce::ColumnarRows::ColumnarRows(const OutputFile& output, io::ColumnarFormat format,
                                      std::vector<Column> columns)
    : file(output.Create(format == io::ColumnarFormat::kParquet ? ".parquet" : ".orc")),
      writer(OrThrow(io::ColumnarWriter::Create(
          *file, output.name(),
          {.format = format, .columns = std::move(columns), .codec = CodecOf(output, format)}))) {}

}  // namespace tusk
