// Whole files, on any file system.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "fs/file_system.h"

namespace tusk::fs {

absl::StatusOr<std::string> ReadAll(const Location& file);
absl::Status WriteAll(const Location& file, std::string_view contents,
                      const CreateOptions& options = {});
// Copies one file. A failure may leave a part of it at `to`.
absl::Status Copy(const Location& from, const Location& to, const CreateOptions& options = {});
// Copies the rest of `from`, and closes `to`.
absl::Status Copy(Reader& from, Writer& to);

// Hands the rest of `reader` to `consume`, piece by piece.
absl::Status ReadInPieces(Reader& reader,
                          const std::function<absl::Status(std::string_view)>& consume);

// Whether anything is there. An error is never taken for absence.
absl::StatusOr<bool> Exists(const Location& location);

}  // namespace tusk::fs
