#include "io/map_file/map_file.h"

#include <algorithm>

#include "common/keys/formats.h"
#include "fs/file_util.h"

namespace tusk::io {

absl::StatusOr<MapWriteOptions> MapWriteOptions::From(const Configuration& configuration,
                                                      bool with_bloom) {
  MapWriteOptions options{.index_interval = configuration.Get(keys::kMapIndexInterval)};
  ASSIGN_OR_RETURN(options.data, SequenceWriteOptions::From(configuration));
  if (with_bloom) {
    ASSIGN_OR_RETURN(
        options.bloom,
        BloomFilter::Create(static_cast<int32_t>(configuration.Get(keys::kBloomKeys)),
                            static_cast<float>(configuration.Get(keys::kBloomErrorRate))));
  }
  return options;
}

absl::StatusOr<MapIndexWriter> MapIndexWriter::Create(const fs::Location& file,
                                                      const std::string& key_class,
                                                      int64_t interval,
                                                      const fs::CreateOptions& create) {
  ASSIGN_OR_RETURN(const RawComparator compare, ComparatorNamed(key_class));
  SequenceWriteOptions options;
  options.header.key_class = key_class;
  options.header.value_class = LongWritable::kClassName;
  options.header.compression = SequenceCompression::kBlock;
  ASSIGN_OR_RETURN(options.header.codec, CodecNamed(kDefaultCodecClass));
  ASSIGN_OR_RETURN(SequenceWriter writer, SequenceWriter::Create(file, options, create));
  return MapIndexWriter(std::move(writer), compare, interval);
}

absl::Status MapIndexWriter::CheckOrder(std::string_view key) const {
  if (records_ == 0 || compare_(last_key_, key) <= 0) return absl::OkStatus();
  return Error(ErrorKind::kInvalidArgument,
               "the key of record {} is out of order; sort the records first", records_ + 1);
}

absl::Status MapIndexWriter::Add(std::string_view key, int64_t position) {
  // The records of a compressed block share a position, so one entry serves them all.
  if (records_ >= next_indexed_ && position > last_position_) {
    RETURN_IF_ERROR(file_.AppendRaw(key, Serialize(LongWritable{position})));
    next_indexed_ = records_ + interval_;
    last_position_ = position;
  }
  last_key_ = key;
  ++records_;
  return absl::OkStatus();
}

absl::StatusOr<MapFileWriter> MapFileWriter::Create(const fs::Location& folder,
                                                    MapWriteOptions options) {
  const std::string& key_class = options.data.header.key_class;
  RETURN_IF_ERROR(
      WithContext(ComparatorNamed(key_class).status(), "cannot write the MapFile {}", folder.path));
  ASSIGN_OR_RETURN(SequenceWriter data, SequenceWriter::Create(folder.Child("data"), options.data));
  ASSIGN_OR_RETURN(MapIndexWriter index, MapIndexWriter::Create(folder.Child("index"), key_class,
                                                                options.index_interval));
  return MapFileWriter(folder, std::move(data), std::move(index), std::move(options.bloom));
}

absl::Status MapFileWriter::AppendRaw(std::string_view key, std::string_view value) {
  RETURN_IF_ERROR(WithContext(index_.CheckOrder(key), "cannot write the MapFile {}", folder_.path));
  const int64_t position = data_.position();
  RETURN_IF_ERROR(data_.AppendRaw(key, value));
  if (bloom_) bloom_->Add(key);
  return index_.Add(key, position);
}

absl::Status MapFileWriter::Close() {
  RETURN_IF_ERROR(data_.Close());
  RETURN_IF_ERROR(index_.Close());
  return bloom_ ? fs::WriteAll(folder_.Child("bloom"), bloom_->Serialize()) : absl::OkStatus();
}

absl::StatusOr<MapFileReader> MapFileReader::Open(const fs::Location& folder,
                                                  const SequenceReadOptions& options) {
  const std::string path = folder.Child("data").path;
  ASSIGN_OR_RETURN(std::unique_ptr<fs::Reader> file, folder.fs->Open(path));
  ASSIGN_OR_RETURN(SequenceReader data, SequenceReader::Open(*file, path, options));
  const absl::StatusOr<RawComparator> compare = ComparatorNamed(data.header().key_class);
  RETURN_IF_ERROR(WithContext(compare.status(), "cannot read the MapFile {}", folder.path));
  MapFileReader reader(std::move(file), std::move(data), *compare);
  RETURN_IF_ERROR(WithContext(reader.LoadIndex(folder.Child("index"), options),
                              "the index of {} needs RebuildMapIndex", folder.path));
  const fs::Location bloom_file = folder.Child("bloom");
  ASSIGN_OR_RETURN(const bool has_bloom, fs::Exists(bloom_file));
  if (!has_bloom) return reader;
  ASSIGN_OR_RETURN(const std::string bytes, fs::ReadAll(bloom_file));
  absl::StatusOr<BloomFilter> bloom = BloomFilter::Parse(bytes);
  if (bloom.ok()) {
    reader.bloom_ = *std::move(bloom);
  } else if (!Is(bloom.status(), ErrorKind::kUnsupported)) {  // Lookups are right without it.
    return WithContext(bloom.status(), "cannot read {}, which may be deleted", bloom_file.path);
  }
  return reader;
}

absl::Status MapFileReader::LoadIndex(const fs::Location& file,
                                      const SequenceReadOptions& options) {
  ASSIGN_OR_RETURN(const std::unique_ptr<fs::Reader> in, file.fs->Open(file.path));
  ASSIGN_OR_RETURN(SequenceReader reader, SequenceReader::Open(*in, file.path, options));
  while (true) {
    ASSIGN_OR_RETURN(const bool more, reader.Next());
    if (!more) return absl::OkStatus();
    ASSIGN_OR_RETURN(const LongWritable position, Deserialize<LongWritable>(reader.value()));
    if (!index_.empty() && compare_(index_.back().key, reader.key()) > 0) {
      return Error(ErrorKind::kCorrupt, "{} has a key out of order at offset {}", file.path,
                   reader.record_offset());
    }
    index_.push_back({.key = std::string(reader.key()), .position = position.value});
  }
}

absl::StatusOr<bool> MapFileReader::Reach(std::string_view key) {
  target_ = key;
  // Starts from a smaller key, since equal ones may come before an entry as well as at it.
  const auto after = std::ranges::partition_point(
      index_, [&](const IndexEntry& entry) { return compare_(entry.key, target_) < 0; });
  RETURN_IF_ERROR(after == index_.begin() ? data_.SeekToSync(0) : data_.Seek(after[-1].position));
  for (has_passed_ = false;; has_passed_ = true) {
    ASSIGN_OR_RETURN(const bool more, data_.Next());
    if (!more || compare_(data_.key(), target_) >= 0) return more;
    passed_key_ = data_.key();
  }
}

absl::StatusOr<MapFileReader::Found> MapFileReader::Get(std::string_view key) {
  if (!MayContain(key)) return Found();
  ASSIGN_OR_RETURN(const bool reached, Reach(key));
  return reached && compare_(data_.key(), target_) == 0 ? Found(data_.value()) : Found();
}

absl::StatusOr<MapFileReader::Found> MapFileReader::ClosestAfter(std::string_view key) {
  ASSIGN_OR_RETURN(const bool reached, Reach(key));
  return reached ? Found(data_.key()) : Found();
}

absl::StatusOr<MapFileReader::Found> MapFileReader::ClosestBefore(std::string_view key) {
  ASSIGN_OR_RETURN(const bool reached, Reach(key));
  if (reached && compare_(data_.key(), target_) == 0) return Found(data_.key());
  return has_passed_ ? Found(passed_key_) : Found();
}

absl::StatusOr<int64_t> RebuildMapIndex(const fs::Location& folder, int64_t interval,
                                        const SequenceReadOptions& options) {
  const std::string path = folder.Child("data").path;
  const fs::Location draft = folder.Child("_index");
  ASSIGN_OR_RETURN(const std::unique_ptr<fs::Reader> file, folder.fs->Open(path));
  ASSIGN_OR_RETURN(SequenceReader data, SequenceReader::Open(*file, path, options));
  ASSIGN_OR_RETURN(MapIndexWriter index, MapIndexWriter::Create(draft, data.header().key_class,
                                                                interval, {.overwrite = true}));
  const bool has_blocks = data.header().compression == SequenceCompression::kBlock;
  while (true) {
    const int64_t position = data.position();
    ASSIGN_OR_RETURN(const bool more, data.Next());
    if (!more) break;
    RETURN_IF_ERROR(WithContext(index.CheckOrder(data.key()), "cannot index {} at offset {}", path,
                                data.record_offset()));
    RETURN_IF_ERROR(index.Add(data.key(), has_blocks ? data.record_offset() : position));
  }
  RETURN_IF_ERROR(index.Close());
  RETURN_IF_ERROR(folder.fs->Rename(draft.path, folder.Child("index").path, /*overwrite=*/true));
  return index.records();
}

}  // namespace tusk::io
