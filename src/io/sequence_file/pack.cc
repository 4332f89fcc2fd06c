#include "io/sequence_file/pack.h"

#include <algorithm>
#include <map>

#include "common/interrupt.h"
#include "common/keys/formats.h"
#include "common/log.h"
#include "common/text.h"
#include "fs/file_util.h"
#include "fs/paths.h"
#include "fs/staged_output.h"
#include "io/writable/scalars.h"

namespace tusk::io {
namespace {

using Sources = std::map<std::string, fs::Location>;  // By their names in the pack.

absl::Status CheckAbsent(const fs::Location& output) {
  ASSIGN_OR_RETURN(const bool exists, fs::Exists(output));
  if (!exists) return absl::OkStatus();
  return Error(ErrorKind::kAlreadyExists, "{} already exists; remove it, or choose another name",
               output.Uri());
}

absl::Status CheckNotInterrupted() {
  return OnInterrupt::Signalled() ? Error(ErrorKind::kCancelled, "interrupted") : absl::OkStatus();
}

absl::Status Clash(const fs::Location& one, const fs::Location& other, std::string_view name) {
  return Error(ErrorKind::kInvalidArgument,
               "{} and {} both need the name {}; pack a folder that holds both, or rename one",
               one.Uri(), other.Uri(), name);
}

absl::Status Collect(const fs::Location& place, const fs::FileStatus& status,
                     const std::string& name, int64_t record_limit, Sources& sources) {
  RETURN_IF_ERROR(CheckNotInterrupted());
  if (status.is_directory) {
    ASSIGN_OR_RETURN(const std::vector<fs::FileStatus> entries, place.fs->List(place.path));
    for (const fs::FileStatus& entry : entries) {
      RETURN_IF_ERROR(Collect({place.fs, entry.path}, entry,
                              fs::JoinPath(name, fs::BaseName(entry.path)), record_limit, sources));
    }
    return absl::OkStatus();
  }
  const int64_t record_bytes =
      std::ssize(Serialize(Text{name})) + std::ssize(Serialize(BytesWritable{})) + status.length;
  if (record_bytes > record_limit) {
    return Error(ErrorKind::kInvalidArgument,
                 "{} needs a record of {} bytes, over the limit of {}; leave it out, or raise {}",
                 place.Uri(), record_bytes, record_limit, keys::kSequenceRecordLimit.name());
  }
  const auto [holder, is_new] = sources.emplace(name, place);
  return is_new ? absl::OkStatus() : Clash(holder->second, place, name);
}

absl::StatusOr<Sources> FindSources(std::span<const fs::Location> inputs, int64_t record_limit) {
  Sources sources;
  for (const fs::Location& input : inputs) {
    ASSIGN_OR_RETURN(const fs::FileStatus status, input.fs->Stat(input.path));
    RETURN_IF_ERROR(Collect(input, status, status.is_directory ? "" : fs::BaseName(input.path),
                            record_limit, sources));
  }
  if (sources.empty()) {
    return Error(ErrorKind::kNotFound, "the input has no files; check it with `tusk fs -ls -R`");
  }
  // A name cannot be both a file's and a folder's.
  for (const auto& [name, source] : sources) {
    const auto below = sources.lower_bound(name + '/');
    if (below != sources.end() && fs::IsWithin(below->first, name)) {
      return Clash(source, below->second, name);
    }
  }
  return sources;
}

bool IsPlainRelativePath(std::string_view name) {
  return !name.empty() && name.find('\0') == std::string_view::npos &&
         std::ranges::none_of(Split(name, '/'), [](std::string_view part) {
           return part.empty() || part == "." || part == "..";
         });
}

// Writes the reader's record as a file, and returns its size.
absl::StatusOr<int64_t> Extract(const SequenceReader& reader, const fs::Location& folder) {
  ASSIGN_OR_RETURN(const Text name, Deserialize<Text>(reader.key()));
  ASSIGN_OR_RETURN(const BytesWritable contents, Deserialize<BytesWritable>(reader.value()));
  const std::string shown = EscapeControls(name.value);
  if (!IsPlainRelativePath(name.value)) {
    return Error(ErrorKind::kCorrupt, "the name \"{}\" is not a plain path inside the folder",
                 shown);
  }
  const absl::Status written =
      fs::WriteAll(folder.Child(name.value), contents.value, {.crc_file = false});
  if (Is(written, ErrorKind::kAlreadyExists) || Is(written, ErrorKind::kNotDirectory) ||
      Is(written, ErrorKind::kIsDirectory)) {
    return Error(ErrorKind::kCorrupt, "the name \"{}\" clashes with an earlier record's", shown);
  }
  RETURN_IF_ERROR(written);
  return std::ssize(contents.value);
}

}  // namespace

absl::StatusOr<PackTotals> PackFiles(std::span<const fs::Location> inputs, const fs::Location& pack,
                                     SequenceWriteOptions options) {
  RETURN_IF_ERROR(CheckAbsent(pack));
  ASSIGN_OR_RETURN(const Sources sources, FindSources(inputs, options.record_limit));
  options.header.key_class = Text::kClassName;
  options.header.value_class = BytesWritable::kClassName;
  const fs::StagedOutput staged(pack);
  ASSIGN_OR_RETURN(std::unique_ptr<fs::Writer> file, pack.fs->Create(staged.location().path, {}));
  ASSIGN_OR_RETURN(SequenceWriter writer,
                   SequenceWriter::Create(std::move(file), pack.path, std::move(options)));
  PackTotals totals{.files = std::ssize(sources)};
  for (const auto& [name, source] : sources) {
    RETURN_IF_ERROR(CheckNotInterrupted());
    ASSIGN_OR_RETURN(const std::string contents, fs::ReadAll(source));
    RETURN_IF_ERROR(writer.Append(Text{name}, BytesWritable{contents}));
    totals.bytes += std::ssize(contents);
  }
  RETURN_IF_ERROR(writer.Sync());
  RETURN_IF_ERROR(writer.Close());
  RETURN_IF_ERROR(staged.Commit(/*overwrite=*/false));
  return totals;
}

absl::StatusOr<PackTotals> UnpackFiles(const fs::Location& pack, const fs::Location& folder,
                                       const SequenceReadOptions& options) {
  RETURN_IF_ERROR(CheckAbsent(folder));
  ASSIGN_OR_RETURN(const std::unique_ptr<fs::Reader> file, pack.fs->Open(pack.path));
  ASSIGN_OR_RETURN(SequenceReader reader, SequenceReader::Open(*file, pack.path, options));
  const SequenceHeader& header = reader.header();
  if (header.key_class != Text::kClassName || header.value_class != BytesWritable::kClassName) {
    return Error(ErrorKind::kInvalidArgument,
                 "{} holds {} and {}, not Text names and BytesWritable contents; see its records "
                 "with `tusk fs -text`",
                 pack.path, header.key_class, header.value_class);
  }
  const fs::StagedOutput staged(folder);
  RETURN_IF_ERROR(folder.fs->MakeDirectories(staged.location().path, 0777));
  PackTotals totals;
  while (true) {
    RETURN_IF_ERROR(CheckNotInterrupted());
    ASSIGN_OR_RETURN(const bool more, reader.Next());
    if (!more) break;
    const absl::StatusOr<int64_t> bytes = Extract(reader, staged.location());
    RETURN_IF_ERROR(WithContext(bytes.status(), "cannot unpack {} at offset {}", pack.path,
                                reader.record_offset()));
    ++totals.files;
    totals.bytes += *bytes;
  }
  RETURN_IF_ERROR(staged.Commit(/*overwrite=*/false));
  totals.warning = reader.warning();
  return totals;
}

}  // namespace tusk::io
