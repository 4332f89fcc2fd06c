// Parquet and ORC files as JSON lines.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "fs/file_system.h"

namespace tusk::io {

// Whether a file whose first kilobyte is `start` is Parquet or ORC, even if it is cut short. Their
// magic is only letters, so a control character that text does not have must follow.
bool IsColumnar(std::string_view start);

// Hands `sink` the whole of `file`, in pieces: a line for each row. Errors call the file `name`.
absl::Status ColumnarToText(fs::Reader& file, std::string name,
                            const std::function<absl::Status(std::string_view)>& sink);

}  // namespace tusk::io
