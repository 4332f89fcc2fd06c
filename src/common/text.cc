#include "common/text.h"

#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

namespace tusk {

std::string_view Trim(std::string_view text) {
  return ToStd(absl::StripAsciiWhitespace(ToAbsl(text)));
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (const absl::string_view piece : absl::StrSplit(ToAbsl(text), separator)) {
    pieces.push_back(ToStd(piece));
  }
  return pieces;
}

std::optional<int64_t> ParseInt(std::string_view text) {
  int64_t value = 0;
  return absl::SimpleAtoi(ToAbsl(text), &value) ? std::optional(value) : std::nullopt;
}

std::string FormatBytes(int64_t bytes) {
  constexpr std::string_view kUnits[] = {"B", "KB", "MB", "GB", "TB", "PB", "EB"};
  auto value = static_cast<double>(bytes);
  int unit = 0;
  for (; std::abs(value) >= 1024; ++unit) value /= 1024;
  return fmt::format("{:g} {}", std::round(value * 10) / 10, kUnits[unit]);
}

}  // namespace tusk
