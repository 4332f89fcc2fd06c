#include "io/datum.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/text.h"

namespace tusk::io {

// Java writes the shortest digits with at least one decimal: "0.001" to "9999999.0", and otherwise
// as in "1.0E7".
std::string_view Datum<double>::Text(double value, Scratch& scratch) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  const bool is_plain = value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e7);
  char* end = std::to_chars(scratch.begin(), scratch.end(), value,
                            is_plain ? std::chars_format::fixed : std::chars_format::scientific)
                  .ptr;
  // With two digits to fill, Java takes the nearest: 4.9E-324, not 5.0E-324.
  if (!is_plain && std::find(scratch.data(), end, '.') == end) {
    end =
        std::to_chars(scratch.begin(), scratch.end(), value, std::chars_format::scientific, 1).ptr;
  }
  char* const letter = std::find(scratch.data(), end, 'e');
  const int64_t exponent = is_plain ? 0 : ParseInt({letter + 1, end}).value();
  end = letter;
  if (std::find(scratch.data(), end, '.') == end) end = fmt::format_to(end, ".0");
  if (!is_plain) end = fmt::format_to(end, "E{}", exponent);
  return {scratch.data(), end};
}

}  // namespace tusk::io
