// Abseil's string helpers for std::string_view, which this Abseil does not take itself.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/strings/string_view.h>

namespace tusk {

inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view ToStd(absl::string_view text) { return {text.data(), text.size()}; }

std::string_view Trim(std::string_view text);
// Views of `text` between separators, empty ones included.
std::vector<std::string_view> Split(std::string_view text, char separator);
// A decimal number that fills `text`, apart from surrounding space.
std::optional<int64_t> ParseInt(std::string_view text);
// For messages: "512 B", "1.5 GB", in powers of 1024.
std::string FormatBytes(int64_t bytes);

}  // namespace tusk
