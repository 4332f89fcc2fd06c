#include "mapreduce/formats/text.h"

#include "common/keys/mapreduce.h"
#include "mapreduce/formats/packed_files.h"

namespace tusk {

bool TextInput::IsSplittable(const InputFile& file) {
  mapreduce::RefusePackedFile(file);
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
