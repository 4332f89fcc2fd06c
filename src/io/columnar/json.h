// Values as JSON. tusk-columnar includes this, so it uses only the standard library.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "io/columnar/batch.h"
#include "io/columnar/column.h"

namespace tusk::io::columnar {

// Bytes over 127 pass through, even if they are not UTF-8; or each is a character of Latin-1.
inline void AppendJsonString(std::string& out, std::string_view text, bool latin1 = false) {
  constexpr std::string_view kEscaped = "\"\\\b\t\n\f\r";
  constexpr std::string_view kLetters = "\"\\btnfr";
  constexpr std::string_view kDigits = "0123456789abcdef";
  out += '"';
  for (const char character : text) {
    const auto byte = static_cast<uint8_t>(character);
    if (byte >= ' ' && byte != '"' && byte != '\\' && (byte < 0x80 || !latin1)) {
      out += character;
    } else if (const size_t at = kEscaped.find(character); at < kEscaped.size()) {
      out += {'\\', kLetters[at]};
    } else {
      out += {'\\', 'u', '0', '0', kDigits[byte >> 4], kDigits[byte & 15]};
    }
  }
  out += '"';
}

// With the fewest digits that read back as `value`. What JSON has no number for is a string.
template <typename T>
void AppendJsonNumber(std::string& out, T value) {
  if (!std::isfinite(value)) {
    return AppendJsonString(out,
                            std::isnan(value) ? "NaN" : (value > 0 ? "Infinity" : "-Infinity"));
  }
  std::array<char, 32> room;
  const std::string_view text(room.data(), std::to_chars(room.begin(), room.end(), value).ptr);
  out += text;
  if (std::floating_point<T> && text.find_first_of(".e") == std::string_view::npos) out += ".0";
}

inline void AppendJsonCell(std::string& out, ColumnType type, const ColumnView& column,
                           size_t row) {
  if (column.IsNull(row)) {
    out += "null";
    return;
  }
  switch (type) {
    case ColumnType::kBool:
      out += column.Integer(row) != 0 ? "true" : "false";
      return;
    case ColumnType::kInt32:
    case ColumnType::kInt64:
      return AppendJsonNumber(out, column.Integer(row));
    case ColumnType::kUint64:
      return AppendJsonNumber(out, static_cast<uint64_t>(column.Integer(row)));
    case ColumnType::kFloat:
      return AppendJsonNumber(out, static_cast<float>(column.Real(row)));
    case ColumnType::kDouble:
      return AppendJsonNumber(out, column.Real(row));
    case ColumnType::kString:
    case ColumnType::kTime:
    case ColumnType::kBinary:
      return AppendJsonString(out, column.Text(row), /*latin1=*/type == ColumnType::kBinary);
    case ColumnType::kDecimal:
    case ColumnType::kNested:
      out += column.Text(row);
      return;
  }
}

}  // namespace tusk::io::columnar
