// How a script's lines become records, and how those are partitioned and ordered.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/config/configuration.h"
#include "mapreduce/streaming/key_fields.h"
#include "shuffle/record.h"

namespace tusk::streaming {

using shuffle::Record;

struct LineSplitter {
  // With too few separators, the whole line is the key.
  Record Split(std::string_view line) const {
    size_t end = 0;
    for (int64_t field = 0; field < key_fields; ++field) {
      end = line.find(separator, field == 0 ? 0 : end + separator.size());
      if (end == std::string_view::npos) return {line, ""};
    }
    return {line.substr(0, end), line.substr(end + separator.size())};
  }

  std::string separator;
  int64_t key_fields = 1;
};

// With a comparator, what is shuffled is a key that sorts by its bytes, and the whole record as the
// value. So every Streaming job gets the radix sort. Not thread-safe.
class Shuffling {
 public:
  // Throws for a partitioner or comparator that is not built in.
  explicit Shuffling(const Configuration& configuration);

  int PartitionOf(std::string_view key, int reduces) const;
  // The result lasts until the next call.
  Record Pack(const Record& record) { return order_ ? PackInOrder(record) : record; }
  Record Unpack(const Record& packed) const {
    return order_ ? Record::Decode(packed.value.data()) : packed;
  }

 private:
  Record PackInOrder(const Record& record);

  std::optional<KeyFields> partitioner_;
  std::optional<KeyFields> order_;
  std::string key_;
  std::string value_;
};

}  // namespace tusk::streaming
