#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "mapreduce/api/context.h"
#include "proto/mapreduce.pb.h"

namespace tusk::mapreduce {

// Opens the ranges of a split, one after another. Not thread-safe.
class SplitReader {
 public:
  // `done` counts up to the split's length, or near it, for another thread to watch. All three must
  // outlive the reader.
  SplitReader(Context& context, const pb::InputSplit& split, std::atomic<int64_t>& done,
              int64_t max_records = INT64_MAX)
      : context_(context), split_(split), done_(done), max_records_(max_records) {
    context.set_split(&split);
  }

  // Null after the last. The range lasts until the next call. Throws.
  const InputFile* Next();

  // Of one range. It is finite when sampling.
  int64_t max_records() const { return max_records_; }
  // For generated input, which has no bytes to count.
  void CountRecord() {
    done_.store(done_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
  // Where the record lies on which a failure is being thrown.
  void NoteOffset(int64_t offset) { offset_ = offset; }
  // Adds the place that reading had reached.
  absl::Status Locate(const absl::Status& status) const;

 private:
  Context& context_;
  const pb::InputSplit& split_;
  std::atomic<int64_t>& done_;
  const int64_t max_records_;
  int next_ = 0;
  std::unique_ptr<fs::Reader> reader_;
  std::optional<InputFile> file_;
  std::optional<int64_t> offset_;
};

}  // namespace tusk::mapreduce
