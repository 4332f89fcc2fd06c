// Writes a SequenceFile and reads it back: `sequence_file numbers.seq`. Each line shows a record's
// position, with a * if a sync point comes before it.
#include "io/sequence_file/reader.h"
#include "io/sequence_file/writer.h"
#include "io/writable/scalars.h"

namespace {

using tusk::io::IntWritable;
using tusk::io::Text;

absl::Status Write(const tusk::fs::Location& file) {
  tusk::io::SequenceWriteOptions options;
  options.header.key_class = IntWritable::kClassName;
  options.header.value_class = Text::kClassName;
  options.sync_interval = 150;  // Far below the default, so that a few records show it.
  ASSIGN_OR_RETURN(auto writer, tusk::io::SequenceWriter::Create(file, options));
  for (int32_t number = 1; number <= 9; ++number) {
    const std::string text = fmt::format("{} squared is {}", number, number * number);
    RETURN_IF_ERROR(writer.Append(IntWritable{number}, Text{text}));
  }
  return writer.Close();
}

absl::Status PrintRest(tusk::io::SequenceReader& reader) {
  while (true) {
    const int64_t position = reader.position();
    ASSIGN_OR_RETURN(const bool more, reader.Next());
    if (!more) return absl::OkStatus();
    ASSIGN_OR_RETURN(const auto key, tusk::io::Deserialize<IntWritable>(reader.key()));
    ASSIGN_OR_RETURN(const auto value, tusk::io::Deserialize<Text>(reader.value()));
    fmt::print("[{}{}]\t{}\t{}\n", position, reader.sync_seen() ? "*" : "", key.value, value.value);
  }
}

absl::Status WriteAndRead(std::string_view name) {
  ASSIGN_OR_RETURN(const auto configuration, tusk::Configuration::FromEnvironment());
  ASSIGN_OR_RETURN(const auto file, tusk::fs::FileSystems(configuration).Resolve(name));
  RETURN_IF_ERROR(Write(file));

  ASSIGN_OR_RETURN(const auto in, file.fs->Open(file.path));
  ASSIGN_OR_RETURN(auto reader, tusk::io::SequenceReader::Open(*in, file.path));
  RETURN_IF_ERROR(PrintRest(reader));
  fmt::print("From the first sync point after byte 100:\n");
  RETURN_IF_ERROR(reader.SeekToSync(100));
  return PrintRest(reader);
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status = argc == 2
                                  ? WriteAndRead(argv[1])
                                  : absl::InvalidArgumentError("usage: sequence_file NEW_FILE");
  if (!status.ok()) fmt::print(stderr, "{}\n", status);
  return status.ok() ? 0 : 1;
}
