#include "mapreduce/formats/text.h"

#include <absl/strings/match.h>

#include "common/keys/mapreduce.h"
#include "common/text.h"

namespace tusk {
namespace {

constexpr std::string_view kArchiveSuffixes[] = {".xz", ".zip", ".tgz", ".tar.gz"};

bool IsArchive(std::string_view path) {
  return std::ranges::any_of(kArchiveSuffixes, [&](std::string_view suffix) {
    return absl::EndsWithIgnoreCase(ToAbsl(path), ToAbsl(suffix));
  });
}

}  // namespace

bool TextInput::IsSplittable(const InputFile& file) {
  if (IsArchive(file.uri)) {
    ThrowInvalid("{} is in a format that jobs cannot read; unpack it first", file.uri);
  }
  return OrThrow(io::IsSplittable(file.location, file.configuration.Get(keys::kRecordDelimiter)));
}

TextInput::TextInput(const InputFile& file)
    : split_(file.location, *file.reader, file.start, file.length,
             {.delimiter = file.configuration.Get(keys::kRecordDelimiter),
              .max_line_bytes = static_cast<size_t>(file.max_record_bytes)}),
      lines_(split_.lines()) {}

std::string TextOutput::Separator(const OutputFile& file) {
  return file.configuration().Get(keys::kOutputSeparator);
}

}  // namespace tusk
