#include "io/columnar/text.h"

#include <algorithm>

#include "io/columnar/reader.h"

namespace tusk::io {

bool IsColumnar(std::string_view start) {
  // Text has white space and a terminal's escapes; Hive's parts its fields with the bytes 1 to 3.
  constexpr std::string_view kInText = "\t\n\v\f\r\x1b\x01\x02\x03";
  return (start.starts_with("PAR1") || start.starts_with("ORC")) &&
         std::ranges::any_of(start, [&](char byte) {
           return static_cast<uint8_t>(byte) < ' ' && kInText.find(byte) == std::string_view::npos;
         });
}

absl::Status ColumnarToText(fs::Reader& file, std::string name,
                            const std::function<absl::Status(std::string_view)>& sink) {
  constexpr size_t kPieceBytes = 64 * kKiB;
  ASSIGN_OR_RETURN(const std::unique_ptr<ColumnarReader> reader,
                   ColumnarReader::Open(file, std::move(name)));
  std::string piece;
  while (reader->Next()) {
    reader->row().AppendJson(piece);
    piece += '\n';
    if (piece.size() < kPieceBytes) continue;
    RETURN_IF_ERROR(sink(piece));
    piece.clear();
  }
  if (!piece.empty()) RETURN_IF_ERROR(sink(piece));
  return reader->status();
}

}  // namespace tusk::io
