// A SequenceFile as `hadoop fs -text` prints it.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "io/sequence_file/reader.h"

namespace tusk::io {

// Gives `sink` a line for each record, many at a time: the key's text, a tab and the value's. It
// starts from the header, wherever `file` stands. Before an error, `sink` has every earlier record.
// A warning from salvage is logged.
absl::Status RenderSequenceFile(fs::Reader& file, const std::string& name,
                                const Configuration& configuration,
                                const std::function<absl::Status(std::string_view)>& sink);

}  // namespace tusk::io
