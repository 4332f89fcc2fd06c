#include "mapreduce/streaming/key_fields.h"

#include <algorithm>

#include <re2/re2.h>

#include "common/text.h"
#include "mapreduce/api/failure.h"
#include "mapreduce/api/types.h"

namespace tusk::streaming {
namespace {

void Invert(std::string& bytes, size_t start) {
  for (size_t i = start; i < bytes.size(); ++i) bytes[i] = static_cast<char>(~bytes[i]);
}

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

// The decimal number that `text` starts with, of any length. Anything else counts as zero.
void AppendNumber(std::string_view text, std::string& out) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  std::string_view whole = TakeDigits(text);
  whole.remove_prefix(std::min(whole.find_first_not_of('0'), whole.size()));
  std::string_view fraction;
  if (text.starts_with('.')) fraction = TakeDigits(text = text.substr(1));
  fraction = fraction.substr(0, fraction.find_last_not_of('0') + 1);
  if (whole.empty() && fraction.empty()) return out.push_back('\2');
  out.push_back(is_negative ? '\1' : '\3');
  const size_t start = out.size();
  out.append(whole.size() / UINT8_MAX, '\xff')
      .push_back(static_cast<char>(whole.size() % UINT8_MAX));
  out.append(whole).append(fraction).push_back('\0');
  if (is_negative) Invert(out, start);
}

// Java's String.hashCode, which is over UTF-16.
uint32_t StringHash(std::string_view text) {
  uint32_t hash = 0;
  if (std::ranges::all_of(text, [](char byte) { return static_cast<uint8_t>(byte) < 0x80; })) {
    for (const char byte : text) hash = 31 * hash + byte;
    return hash;
  }
  for (char32_t point : io::Text{text}.CodePoints()) {
    if (point > 0xFFFF) {
      hash = 31 * hash + 0xD7C0 + (point >> 10);
      point = 0xDC00 + (point & 0x3FF);
    }
    hash = 31 * hash + point;
  }
  return hash;
}

}  // namespace

KeyFields::KeyFields(std::string_view options, std::string separator)
    : separator_(std::move(separator)) {
  if (separator_.empty()) ThrowInvalid("the separator of a key's fields cannot be empty");
  static const RE2 kRange(
      R"(\s*-k\s*([1-9]\d{0,8})(?:\.([1-9]\d{0,8}))?([nr]*)(?:,(\d{1,9})(?:\.(\d{1,9}))?([nr]*))?)");
  static const RE2 kFlags(R"(\s*-([nr]+))");
  const auto apply = [](const std::string& flags, Range& range) {
    range.is_numeric = flags.find('n') != std::string::npos;
    range.is_reversed = flags.find('r') != std::string::npos;
  };
  const std::string_view trimmed = Trim(options);
  std::string all_flags;
  for (re2::StringPiece rest(trimmed.data(), trimmed.size()); !rest.empty();) {
    std::array<std::string, 6> parts;
    if (RE2::Consume(&rest, kFlags, parts.data())) {
      all_flags += parts[0];
    } else if (RE2::Consume(&rest, kRange, parts.data(), &parts[1], &parts[2], &parts[3], &parts[4],
                            &parts[5])) {
      const auto number = [&](int part, int64_t absent) {
        return static_cast<size_t>(ParseInt(parts[part]).value_or(absent));
      };
      apply(parts[2] + parts[5],
            ranges_.emplace_back(Range{number(0, 1), number(1, 1), number(3, 0), number(4, 0)}));
    } else {
      ThrowInvalid("cannot read the key fields '{}'; write them as in -k1,1 -k2.3,2nr", options);
    }
  }
  if (ranges_.empty() && !all_flags.empty()) ranges_.emplace_back();
  for (Range& range : ranges_) {
    if (!range.is_numeric && !range.is_reversed) apply(all_flags, range);
  }
}

std::optional<size_t> KeyFields::StartOf(std::string_view key, size_t field) const {
  size_t start = 0;
  for (; field > 1; --field, start += separator_.size()) {
    start = key.find(separator_, start);
    if (start == std::string_view::npos) return std::nullopt;
  }
  return start;
}

std::optional<std::string_view> KeyFields::Select(std::string_view key, const Range& range) const {
  const std::optional<size_t> first = StartOf(key, range.first_field);
  if (!first || *first + range.first_byte > key.size()) return std::nullopt;
  const size_t start = *first + range.first_byte - 1;
  size_t end = key.size();
  if (const std::optional<size_t> last = StartOf(key, range.last_field);
      last && range.last_field > 0) {
    end =
        std::min(end, range.last_byte > 0 ? *last + range.last_byte : key.find(separator_, *last));
  }
  return key.substr(start, std::max(start, end) - start);
}

uint32_t KeyFields::Hash(std::string_view key) const {
  if (empty()) return StringHash(key);
  uint32_t hash = 0;
  for (const Range& range : ranges_) {
    for (const char byte : Select(key, range).value_or(""))
      hash = 31 * hash + static_cast<int8_t>(byte);
  }
  return hash;
}

// A field that is missing comes before any other.
void KeyFields::AppendSortKey(std::string_view key, std::string& out) const {
  for (const Range& range : ranges_) {
    const size_t start = out.size();
    const std::optional<std::string_view> field = Select(key, range);
    if (field && range.is_numeric) {
      AppendNumber(*field, out);
    } else {
      mapreduce::Type<std::string>::AppendPart(field.value_or(""), out);
    }
    if (range.is_reversed) Invert(out, start);
  }
}

}  // namespace tusk::streaming
