#include "fs/file_util.h"

#include <memory>

#include "common/bytes.h"

namespace tusk::fs {

absl::StatusOr<std::string> ReadAll(const Location& file) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Reader> reader, file.fs->Open(file.path));
  std::string contents(reader->length(), '\0');
  ASSIGN_OR_RETURN(const size_t count, reader->Read(contents));
  contents.resize(count);
  return contents;
}

absl::Status WriteAll(const Location& file, std::string_view contents,
                      const CreateOptions& options) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Writer> writer, file.fs->Create(file.path, options));
  RETURN_IF_ERROR(writer->Write(contents));
  return writer->Close();
}

absl::Status Copy(const Location& from, const Location& to, const CreateOptions& options) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Reader> reader, from.fs->Open(from.path));
  ASSIGN_OR_RETURN(const std::unique_ptr<Writer> writer, to.fs->Create(to.path, options));
  return Copy(*reader, *writer);
}

absl::Status Copy(Reader& from, Writer& to) {
  RETURN_IF_ERROR(ReadInPieces(from, [&](std::string_view piece) { return to.Write(piece); }));
  return to.Close();
}

absl::Status ReadInPieces(Reader& reader,
                          const std::function<absl::Status(std::string_view)>& consume) {
  // A whole packet, and still small enough to stay in the processor's cache.
  constexpr size_t kPieceBytes = 512 * kKiB;
  const auto buffer = std::make_unique_for_overwrite<char[]>(kPieceBytes);
  while (true) {
    ASSIGN_OR_RETURN(const size_t count, reader.Read({buffer.get(), kPieceBytes}));
    if (count > 0) RETURN_IF_ERROR(consume({buffer.get(), count}));
    if (count < kPieceBytes) return absl::OkStatus();
  }
}

absl::StatusOr<bool> Exists(const Location& location) {
  absl::Status status = location.fs->Stat(location.path).status();
  if (status.ok() || Is(status, ErrorKind::kNotFound)) return status.ok();
  return status;
}

}  // namespace tusk::fs
