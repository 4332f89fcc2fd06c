// Avro data files as `hadoop fs -text` shows them.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "io/avro/reader.h"

namespace tusk::io {

// Whether a file that begins with `start` is an Avro data file. Its fourth byte is one that no text
// has there.
bool IsAvro(std::string_view start);

// One record that fits `schema`, in Avro's JSON encoding.
void AppendAvroJson(const AvroSchema& schema, std::string_view record, std::string& out);

// Hands `sink` the whole of `file`, in pieces: a line for each record, in Avro's JSON encoding. The
// records before any damage are given before the error, which calls the file `name`. A warning
// from salvage is logged.
absl::Status AvroToText(fs::Reader& file, std::string name,
                        const std::function<absl::Status(std::string_view)>& sink,
                        const AvroReaderOptions& options = {});

}  // namespace tusk::io
