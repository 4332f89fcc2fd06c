#include "io/writable/scalars.h"

#include <algorithm>
#include <charconv>

namespace tusk::io {
namespace {

constexpr char32_t kReplacement = 0xFFFD;
constexpr char32_t kMalformed = 0x110000;

bool IsSurrogate(char32_t unit) { return unit >= 0xD800 && unit < 0xE000; }
bool IsCharacter(char32_t unit) { return unit != kMalformed && !IsSurrogate(unit); }

// Takes one character or surrogate from `bytes`, which is not empty. Of malformed input it takes as
// much as Java's decoder does for one replacement.
char32_t TakeUnit(std::string_view& bytes) {
  const auto lead = static_cast<uint8_t>(bytes.front());
  bytes.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xC2 || lead > 0xF4) return kMalformed;
  const int size = std::countl_one(lead);
  char32_t unit = lead & (0x7F >> size);
  // These bounds on the second byte rule out overlong forms and values beyond Unicode.
  uint8_t low = lead == 0xE0 ? 0xA0 : (lead == 0xF0 ? 0x90 : 0x80);
  uint8_t high = lead == 0xF4 ? 0x8F : 0xBF;
  for (int i = 1; i < size; ++i, low = 0x80, high = 0xBF) {
    if (bytes.empty()) return kMalformed;
    const auto next = static_cast<uint8_t>(bytes.front());
    if (next < low || next > high) return kMalformed;
    unit = unit << 6 | (next & 0x3F);
    bytes.remove_prefix(1);
  }
  return unit;
}

char32_t TakeCodePoint(std::string_view& bytes) {
  const char32_t unit = TakeUnit(bytes);
  return IsCharacter(unit) ? unit : kReplacement;
}

void AppendHex(uint8_t byte, std::string& out) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  out += kDigits[byte >> 4];
  out += kDigits[byte & 15];
}

template <typename T>
void AppendReal(T value, std::string& out) {
  Scratch scratch;
  double wide = value;
  const bool is_tiny = std::fpclassify(value) == FP_SUBNORMAL;
  if (is_tiny || (sizeof(T) == 4 && std::isfinite(value))) {
    char* end =
        std::to_chars(scratch.begin(), scratch.end(), value, std::chars_format::scientific).ptr;
    if (is_tiny && std::find(scratch.data(), end, '.') == end) {
      // Java prints the nearest two digits, and down here the second need not be a zero.
      out += fmt::format("{:.1E}", value);
      return;
    }
    // The double nearest to a float's shortest digits has those same digits.
    if (sizeof(T) == 4) std::from_chars(scratch.data(), end, wide);
  }
  out += Datum<double>::Text(wide, scratch);
}

}  // namespace

void AppendRealText(float value, std::string& out) { AppendReal(value, out); }
void AppendRealText(double value, std::string& out) { AppendReal(value, out); }

void AppendCodePoint(char32_t code_point, std::string& out) {
  if (IsSurrogate(code_point)) return out.push_back('?');
  if (code_point < 0x80) return out.push_back(static_cast<char>(code_point));
  const int trailing = code_point < 0x800 ? 1 : (code_point < 0x10000 ? 2 : 3);
  out += static_cast<char>(0xFF80 >> trailing | code_point >> (6 * trailing));
  for (int i = trailing - 1; i >= 0; --i) {
    out += static_cast<char>(0x80 | (code_point >> (6 * i) & 0x3F));
  }
}

void Text::AppendText(std::string& out) const {
  for (std::string_view rest = value; !rest.empty();) {
    size_t ascii = 0;
    while (ascii < rest.size() && static_cast<uint8_t>(rest[ascii]) < 0x80) ++ascii;
    out += rest.substr(0, ascii);
    rest.remove_prefix(ascii);
    if (!rest.empty()) AppendCodePoint(TakeCodePoint(rest), out);
  }
}

int32_t Text::CodePointAt(size_t position) const {
  if (position >= value.size()) return -1;
  std::string_view rest = value.substr(position);
  const char32_t unit = TakeUnit(rest);
  return IsCharacter(unit) ? static_cast<int32_t>(unit) : -1;
}

std::u32string Text::CodePoints() const {
  std::u32string code_points;
  for (std::string_view rest = value; !rest.empty();) code_points += TakeCodePoint(rest);
  return code_points;
}

void Utf8::AppendText(std::string& out) const {
  for (std::string_view rest = value; !rest.empty();) {
    char32_t unit = TakeUnit(rest);
    if (unit == kMalformed) unit = kReplacement;
    if (unit >= 0xD800 && unit < 0xDC00 && !rest.empty()) {
      std::string_view after = rest;
      if (const char32_t low = TakeUnit(after); low >= 0xDC00 && low < 0xE000) {
        unit = 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
        rest = after;
      }
    }
    AppendCodePoint(unit, out);
  }
}

void BytesWritable::AppendText(std::string& out) const {
  for (size_t i = 0; i < value.size(); ++i) {
    if (i > 0) out += ' ';
    AppendHex(value[i], out);
  }
}

void Md5Hash::AppendText(std::string& out) const {
  for (const uint8_t byte : value) AppendHex(byte, out);
}

}  // namespace tusk::io
