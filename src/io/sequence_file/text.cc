#include "io/sequence_file/text.h"

#include "common/log.h"
#include "io/writable/writable.h"

namespace tusk::io {
namespace {

constexpr size_t kBatchBytes = 64 * kKiB;

absl::Status AppendField(const WritableType& type, std::string_view bytes, char end,
                         std::string& out) {
  DataInput in(bytes);
  type.append_text(in, out);
  out += end;
  return CheckConsumed(in);
}

}  // namespace

absl::Status RenderSequenceFile(fs::Reader& file, const std::string& name,
                                const Configuration& configuration,
                                const std::function<absl::Status(std::string_view)>& sink) {
  ASSIGN_OR_RETURN(SequenceReader reader,
                   SequenceReader::Open(file, name, SequenceReadOptions::From(configuration)));
  const auto key_type = WritableNamed(reader.header().key_class);
  const auto value_type = WritableNamed(reader.header().value_class);
  for (const absl::Status& status : {key_type.status(), value_type.status()}) {
    RETURN_IF_ERROR(WithContext(status, "cannot show the SequenceFile {}", name));
  }
  std::string lines;
  while (true) {
    const absl::StatusOr<bool> more = reader.Next();
    if (!more.ok() || !*more) {
      RETURN_IF_ERROR(sink(lines));
      if (!reader.warning().ok()) LogWarning("{}", reader.warning());
      return more.status();
    }
    const size_t whole = lines.size();
    absl::Status status = AppendField(**key_type, reader.key(), '\t', lines);
    if (status.ok()) status = AppendField(**value_type, reader.value(), '\n', lines);
    if (!status.ok()) {
      RETURN_IF_ERROR(sink(std::string_view(lines).substr(0, whole)));
      return WithContext(status, "cannot read the SequenceFile {} at offset {}", name,
                         reader.record_offset());
    }
    if (lines.size() >= kBatchBytes) {
      RETURN_IF_ERROR(sink(lines));
      lines.clear();
    }
  }
}

}  // namespace tusk::io
