#include "mapreduce/streaming/aggregate.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include <absl/strings/numbers.h>

#include "common/text.h"
#include "io/datum.h"
#include "mapreduce/api/failure.h"

namespace tusk::streaming {
namespace {

// In the order of Function.
constexpr std::array<std::string_view, 8> kNames = {
    "LongValueSum",   "LongValueMax",   "LongValueMin",   "DoubleValueSum",
    "StringValueMax", "StringValueMin", "UniqValueCount", "ValueHistogram"};

std::string TextOf(double value) {
  io::Scratch scratch;
  return std::string(io::Datum<double>::Text(value, scratch));
}

}  // namespace

Aggregator::Aggregator(std::string_view key) : key_(key) {
  const size_t colon = key.find(':');
  const auto* const name = std::ranges::find(kNames, key.substr(0, colon));
  if (colon == std::string_view::npos || name == kNames.end()) {
    ThrowInvalid("aggregate cannot take the key '{}'; start it with a colon after one of {}", key,
                 fmt::join(kNames, ", "));
  }
  function_ = static_cast<Function>(name - kNames.begin());
  id_ = key.substr(colon + 1);
}

int64_t Aggregator::LongOf(std::string_view value) const {
  const std::optional<int64_t> number = ParseInt(value);
  if (!number) ThrowInvalid("the value '{}' of {} is not a whole number", value, key_);
  return *number;
}

void Aggregator::Add(std::string_view value) {
  const bool is_first = std::exchange(is_empty_, false);
  switch (function_) {
    case Function::kLongSum:
      if (__builtin_add_overflow(whole_, LongOf(value), &whole_)) {
        ThrowInvalid("the sum of {} does not fit 64 bits; use DoubleValueSum", key_);
      }
      return;
    case Function::kLongMax:
    case Function::kLongMin: {
      const int64_t number = LongOf(value);
      if (is_first || (number > whole_) == (function_ == Function::kLongMax)) whole_ = number;
      return;
    }
    case Function::kDoubleSum: {
      double number = 0;
      if (!absl::SimpleAtod(ToAbsl(value), &number)) {
        ThrowInvalid("the value '{}' of {} is not a number", value, key_);
      }
      real_ += number;
      return;
    }
    case Function::kStringMax:
    case Function::kStringMin:
      if (is_first || (value > text_) == (function_ == Function::kStringMax)) text_ = value;
      return;
    case Function::kUniqueCount:
      counts_.emplace(value, 1);
      return;
    case Function::kHistogram: {
      const size_t tab = value.rfind('\t');
      counts_[std::string(value.substr(0, tab))] +=
          tab == std::string_view::npos ? 1 : LongOf(value.substr(tab + 1));
      return;
    }
  }
}

// Of how often the values occur: their number, and the least, median, most, mean and deviation.
std::string Aggregator::HistogramReport() const {
  std::vector<int64_t> counts;
  counts.reserve(counts_.size());
  for (const auto& [value, count] : counts_) counts.push_back(count);
  std::ranges::sort(counts);
  const double mean = std::accumulate(counts.begin(), counts.end(), 0.0) / counts.size();
  double squares = 0;
  for (const int64_t count : counts) squares += (count - mean) * (count - mean);
  return fmt::format("{}\t{}\t{}\t{}\t{}\t{}", counts.size(), counts.front(),
                     counts[counts.size() / 2], counts.back(), TextOf(mean),
                     TextOf(std::sqrt(squares / counts.size())));
}

std::string Aggregator::Report() const {
  if (function_ <= Function::kLongMin) return std::to_string(whole_);
  if (function_ == Function::kDoubleSum) return TextOf(real_);
  if (function_ == Function::kUniqueCount) return std::to_string(counts_.size());
  return function_ == Function::kHistogram ? HistogramReport() : text_;
}

}  // namespace tusk::streaming
