#include "mapreduce/formats/packed_files.h"

#include <algorithm>

#include <absl/strings/match.h>

#include "common/text.h"
#include "mapreduce/api/failure.h"

namespace tusk::mapreduce {

void RefusePackedFile(const InputFile& file) {
  const auto ends_with = [&](std::initializer_list<std::string_view> suffixes) {
    return std::ranges::any_of(suffixes, [&](std::string_view suffix) {
      return absl::EndsWithIgnoreCase(ToAbsl(file.uri), ToAbsl(suffix));
    });
  };
  if (ends_with({".xz", ".zip", ".tgz", ".tar.gz"})) {
    ThrowInvalid("{} is in a format that jobs cannot read; unpack it first", file.uri);
  }
  if (ends_with({".xlsx", ".ods"})) {
    ThrowInvalid("{} is a workbook, which jobs cannot read; save it as CSV", file.uri);
  }
}

}  // namespace tusk::mapreduce
