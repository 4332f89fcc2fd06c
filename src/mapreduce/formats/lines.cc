#include "mapreduce/formats/lines.h"

#include "common/keys/job_formats.h"
#include "common/keys/mapreduce.h"
#include "mapreduce/formats/packed_files.h"

namespace tusk {

KeyValueInput::KeyValueInput(const InputFile& file)
    : TextInput(file), separator_(file.configuration.Get(keys::kKeyValueSeparator)) {
  if (separator_.empty()) ThrowInvalid("{} cannot be empty", keys::kKeyValueSeparator.name());
}

// A split has the lines whose preceding delimiters are in it.
std::vector<int64_t> NLineInput::SplitPoints(const InputFile& file, int64_t /*split_bytes*/) {
  mapreduce::RefusePackedFile(file);
  if (io::CodecOfPath(file.uri) != nullptr) {
    ThrowInvalid("a compressed file cannot be divided by its lines; decompress it first");
  }
  const int64_t lines_each = file.configuration.Get(keys::kLinesPerMap);
  const int64_t delimiter_bytes =
      std::max<int64_t>(1, std::ssize(file.configuration.Get(keys::kRecordDelimiter)));
  std::vector<int64_t> points;
  TextInput lines(file);
  for (int64_t count = 0; lines.Next(); ++count) {
    if (count > 0 && count % lines_each == 0) points.push_back(lines.offset() - delimiter_bytes);
  }
  return points;
}

}  // namespace tusk
