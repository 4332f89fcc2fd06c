#include "common/config/key.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "all_keys.h"
#include "common/text.h"

namespace tusk {
namespace {

using Suffix = std::pair<std::string_view, int64_t>;

std::vector<const KeyBase*>& Registry() {
  static auto* const keys = new std::vector<const KeyBase*>;
  return *keys;
}

absl::Status Expected(std::string_view what) {
  return MakeError(ErrorKind::kInvalidArgument, what);
}

std::string Lowered(std::string_view text) { return absl::AsciiStrToLower(ToAbsl(Trim(text))); }

// A whole number times its suffix's factor, or times `plain_factor` when it has none.
std::optional<int64_t> ParseScaled(std::string_view text, std::initializer_list<Suffix> suffixes,
                                   int64_t plain_factor) {
  std::string number = Lowered(text);
  int64_t factor = plain_factor;
  for (const auto& [suffix, suffix_factor] : suffixes) {
    if (!number.ends_with(suffix)) continue;
    number.resize(number.size() - suffix.size());
    factor = suffix_factor;
    break;
  }
  const std::optional<int64_t> count = ParseInt(number);
  int64_t value = 0;
  if (!count || __builtin_mul_overflow(*count, factor, &value)) return std::nullopt;
  return value;
}

template <typename T>
absl::StatusOr<T> Bounded(T value, const KeySpec& spec) {
  if (value < static_cast<T>(spec.min)) return Expected(fmt::format("at least {}", spec.min));
  if (value > static_cast<T>(spec.max)) return Expected(fmt::format("at most {}", spec.max));
  return value;
}

}  // namespace

KeyBase::KeyBase(const KeySpec& spec) : spec_(spec) {
  const auto name_of = [](const KeyBase* key) { return key->spec().name; };
  Registry().insert(std::ranges::upper_bound(Registry(), spec.name, {}, name_of), this);
}

const std::vector<const KeyBase*>& DeclaredKeys() { return Registry(); }

absl::StatusOr<bool> ParseBoolValue(std::string_view text, const KeySpec& /*spec*/) {
  const std::string word = Lowered(text);
  if (word != "true" && word != "false") return Expected("true or false");
  return word == "true";
}

absl::StatusOr<int64_t> ParseIntValue(std::string_view text, const KeySpec& spec) {
  int64_t value = 0;
  const std::string number = Lowered(text);
  const bool parsed = number.starts_with("0x") ? absl::SimpleHexAtoi(number, &value)
                                               : absl::SimpleAtoi(number, &value);
  if (!parsed) return Expected("a whole number");
  return Bounded(value, spec);
}

absl::StatusOr<int64_t> ParseSizeValue(std::string_view text, const KeySpec& spec) {
  const std::optional<int64_t> bytes = ParseScaled(text,
                                                   {{"k", 1L << 10},
                                                    {"m", 1L << 20},
                                                    {"g", 1L << 30},
                                                    {"t", 1L << 40},
                                                    {"p", 1L << 50},
                                                    {"e", 1L << 60}},
                                                   1);
  if (!bytes) return Expected("a whole number of bytes, or one with k, m, g or t, such as 128m");
  return Bounded(*bytes, spec);
}

absl::StatusOr<Duration> ParseTimeValue(std::string_view text, const KeySpec& spec) {
  const auto nanos = [](Duration duration) { return duration.count(); };
  const std::optional<int64_t> total = ParseScaled(text,
                                                   {{"ns", 1},
                                                    {"us", 1000},
                                                    {"ms", nanos(1ms)},
                                                    {"s", nanos(1s)},
                                                    {"m", nanos(1min)},
                                                    {"h", nanos(1h)},
                                                    {"d", nanos(24h)}},
                                                   nanos(spec.unit));
  if (!total) return Expected("a whole number, or one with ms, s, m, h or d, such as 30s");
  RETURN_IF_ERROR(Bounded(static_cast<double>(*total) / nanos(spec.unit), spec).status());
  return Duration(*total);
}

absl::StatusOr<double> ParseRealValue(std::string_view text, const KeySpec& spec) {
  std::string number = Lowered(text);
  if (number.ends_with('f')) number.pop_back();  // Java's float literals, as in "0.999f".
  double value = 0;
  if (!absl::SimpleAtod(number, &value) || !std::isfinite(value)) return Expected("a number");
  return Bounded(value, spec);
}

absl::StatusOr<std::string> ParseTextValue(std::string_view text, const KeySpec& /*spec*/) {
  return std::string(Trim(text));
}

absl::StatusOr<std::string> ParseRawValue(std::string_view text, const KeySpec& /*spec*/) {
  return std::string(text);
}

absl::StatusOr<std::vector<std::string>> ParseListValue(std::string_view text,
                                                        const KeySpec& /*spec*/) {
  std::vector<std::string> items;
  for (const std::string_view item : Split(text, ',')) {
    if (!Trim(item).empty()) items.emplace_back(Trim(item));
  }
  return items;
}

absl::StatusOr<Address> ParseAddressValue(std::string_view text, const KeySpec& /*spec*/) {
  absl::StatusOr<Address> address = Address::Parse(Trim(text));
  if (!address.ok()) return Expected("host:port");
  return address;
}

}  // namespace tusk
