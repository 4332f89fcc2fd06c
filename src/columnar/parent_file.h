// The file that the parent process holds, as Arrow's streams.
#pragma once

#include <arrow/io/interfaces.h>

#include <cstdint>
#include <memory>

#include "io/columnar/protocol.h"

namespace tusk::io::columnar {

// Asks the parent for each range as Arrow reads it.
std::shared_ptr<arrow::io::RandomAccessFile> ReadFromParent(Channel parent, int64_t length);

// Sends the parent all that is written. Close sends what is still held.
arrow::Result<std::shared_ptr<arrow::io::OutputStream>> WriteToParent(Channel parent);

}  // namespace tusk::io::columnar
