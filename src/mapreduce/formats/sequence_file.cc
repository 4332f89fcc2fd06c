#include "mapreduce/formats/sequence_file.h"

#include "common/keys/formats.h"
#include "common/keys/job_formats.h"
#include "common/log.h"

namespace tusk::mapreduce {
namespace {

std::string ClassOr(std::string_view known, const TextKey& key, const OutputFile& file) {
  if (!known.empty()) return std::string(known);
  std::string given = file.configuration().Get(key);
  if (given.empty()) {
    ThrowInvalid("a SequenceFile must name the Java class that reads the job's type; set {}",
                 key.name());
  }
  return given;
}

}  // namespace

io::SequenceReader OpenSequenceSplit(const InputFile& file) {
  io::SequenceReader reader = OrThrow(io::SequenceReader::Open(
      *file.reader, file.uri, io::SequenceReadOptions::From(file.configuration)));
  OrThrow(reader.SeekToSplit(file.start, file.start + file.length));
  return reader;
}

bool NextInSequence(io::SequenceReader& reader) {
  if (OrThrow(reader.Next())) return true;
  if (!reader.warning().ok()) LogWarning("{}", reader.warning());
  return false;
}

io::SequenceWriter CreateSequenceOutput(const OutputFile& file, std::string_view key_class,
                                        std::string_view value_class) {
  const io::Codec* const codec = file.codec();
  const std::string type =
      codec == nullptr ? "NONE" : file.configuration().Get(keys::kOutputCompressionType);
  const absl::StatusOr<io::SequenceWriteOptions> configured = io::SequenceWriteOptions::From(
      OrThrow(file.configuration().With({{keys::kSequenceCompressionType.name(), type}})));
  if (!configured.ok()) {
    ThrowInvalid("{} cannot be '{}'; make it NONE, RECORD or BLOCK",
                 keys::kOutputCompressionType.name(), type);
  }
  io::SequenceWriteOptions options = *configured;
  options.header.key_class = ClassOr(key_class, keys::kOutputKeyClass, file);
  options.header.value_class = ClassOr(value_class, keys::kOutputValueClass, file);
  options.header.codec = codec;
  return OrThrow(io::SequenceWriter::Create(file.Create(), file.name(), std::move(options)));
}

}  // namespace tusk::mapreduce
