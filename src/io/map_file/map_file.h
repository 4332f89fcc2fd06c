// MapFiles: a folder with a sorted SequenceFile, `data`, and an `index` of some of its keys. A
// SetFile is one whose values are NullWritables, an ArrayFile one whose keys are LongWritables that
// count from zero, and a BloomMapFile one that also has a `bloom` file.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/map_file/bloom_filter.h"
#include "io/sequence_file/reader.h"
#include "io/sequence_file/writer.h"
#include "io/writable/scalars.h"

namespace tusk::io {

inline constexpr int64_t kDefaultIndexInterval = 128;

struct MapWriteOptions {
  SequenceWriteOptions data;  // Its key class must be known, and have an order.
  int64_t index_interval = kDefaultIndexInterval;  // In records.
  std::optional<BloomFilter> bloom;                // An empty filter, to make a BloomMapFile.

  // As the io.seqfile, io.map and io.mapfile keys say. The caller names the two classes.
  static absl::StatusOr<MapWriteOptions> From(const Configuration& configuration,
                                              bool with_bloom = false);
};

// Chooses and writes the entries of an index.
class MapIndexWriter {
 public:
  static absl::StatusOr<MapIndexWriter> Create(const fs::Location& file,
                                               const std::string& key_class, int64_t interval,
                                               const fs::CreateOptions& create = {});

  // kInvalidArgument if `key` sorts before the last one added.
  absl::Status CheckOrder(std::string_view key) const;
  // For every record, with the data file's position before it.
  absl::Status Add(std::string_view key, int64_t position);
  absl::Status Close() { return file_.Close(); }
  int64_t records() const { return records_; }

 private:
  MapIndexWriter(SequenceWriter file, RawComparator compare, int64_t interval)
      : file_(std::move(file)), compare_(compare), interval_(interval) {}

  SequenceWriter file_;
  RawComparator compare_;
  int64_t interval_;
  std::string last_key_;
  int64_t records_ = 0;
  int64_t next_indexed_ = 0;
  int64_t last_position_ = -1;
};

// Not thread-safe. The files are complete only after Close.
class MapFileWriter {
 public:
  static absl::StatusOr<MapFileWriter> Create(const fs::Location& folder, MapWriteOptions options);

  // Keys may repeat. One that is out of order is kInvalidArgument, and changes nothing.
  absl::Status AppendRaw(std::string_view key, std::string_view value);
  // For a SetFile.
  absl::Status AppendMember(std::string_view key) { return AppendRaw(key, ""); }
  // For an ArrayFile.
  absl::Status AppendElement(std::string_view value) {
    return AppendRaw(Serialize(LongWritable{index_.records()}), value);
  }
  absl::Status Close();

 private:
  MapFileWriter(fs::Location folder, SequenceWriter data, MapIndexWriter index,
                std::optional<BloomFilter> bloom)
      : folder_(std::move(folder)),
        data_(std::move(data)),
        index_(std::move(index)),
        bloom_(std::move(bloom)) {}

  fs::Location folder_;
  SequenceWriter data_;
  MapIndexWriter index_;
  std::optional<BloomFilter> bloom_;
};

// Keeps the index and any Bloom filter in memory. Keys and values are serialized; the views that it
// returns last until the next call. Of equal keys it finds the first. Not thread-safe.
class MapFileReader {
 public:
  using Found = std::optional<std::string_view>;

  // The file system must outlive the result.
  static absl::StatusOr<MapFileReader> Open(const fs::Location& folder,
                                            const SequenceReadOptions& options = {});

  // The key's value.
  absl::StatusOr<Found> Get(std::string_view key);
  // For an ArrayFile.
  absl::StatusOr<Found> GetElement(int64_t index) { return Get(Serialize(LongWritable{index})); }
  // The least key that is not before `key`.
  absl::StatusOr<Found> ClosestAfter(std::string_view key);
  // The greatest key that is not after `key`.
  absl::StatusOr<Found> ClosestBefore(std::string_view key);
  // Reads nothing. False only if the Bloom filter rules the key out.
  bool MayContain(std::string_view key) const { return !bloom_ || bloom_->MayContain(key); }

  const SequenceHeader& header() const { return data_.header(); }

 private:
  struct IndexEntry {
    std::string key;
    int64_t position = 0;
  };

  MapFileReader(std::unique_ptr<fs::Reader> file, SequenceReader data, RawComparator compare)
      : file_(std::move(file)), data_(std::move(data)), compare_(compare) {}

  absl::Status LoadIndex(const fs::Location& file, const SequenceReadOptions& options);
  // Moves to the first record that is not before `key`; false if there is none.
  absl::StatusOr<bool> Reach(std::string_view key);

  std::unique_ptr<fs::Reader> file_;
  SequenceReader data_;
  RawComparator compare_;
  std::vector<IndexEntry> index_;
  std::optional<BloomFilter> bloom_;
  std::string target_;  // A copy, since the caller's key may be a view that an earlier call gave.
  std::string passed_key_;  // The last one that Reach passed over, if `has_passed_`.
  bool has_passed_ = false;
};

// Writes the index anew from the data, and returns the number of records. On failure any old index
// stays as it was.
absl::StatusOr<int64_t> RebuildMapIndex(const fs::Location& folder,
                                        int64_t interval = kDefaultIndexInterval,
                                        const SequenceReadOptions& options = {});

}  // namespace tusk::io
