// Typed configuration keys. Each is declared once, in a header under common/keys/, and that
// declaration feeds validation, the warning for a misspelt name and the reference page.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "common/clock.h"
#include "common/errors.h"
#include "common/net/address.h"

namespace tusk {

struct KeySpec {
  std::string_view name;
  std::string_view default_value;  // As it would be written in XML. May hold ${variables}.
  std::string_view description;
  // Bounds, for numbers, sizes and times (in `unit`).
  int64_t min = 0;
  int64_t max = std::numeric_limits<int64_t>::max();
  Duration unit = 1ms;  // Of a time written without a suffix.
};

// Registers itself for the life of the process, so it must be a global.
class KeyBase {
 public:
  explicit KeyBase(const KeySpec& spec);
  virtual ~KeyBase() = default;
  KeyBase(const KeyBase&) = delete;
  KeyBase& operator=(const KeyBase&) = delete;

  const KeySpec& spec() const { return spec_; }
  std::string name() const { return std::string(spec_.name); }
  virtual absl::Status Check(std::string_view text) const = 0;

 private:
  KeySpec spec_;
};

// Every key that Tusk has, sorted by name.
const std::vector<const KeyBase*>& DeclaredKeys();

template <typename T, absl::StatusOr<T> (*kParser)(std::string_view, const KeySpec&)>
class Key : public KeyBase {
 public:
  using Value = T;
  using KeyBase::KeyBase;

  absl::StatusOr<T> Parse(std::string_view text) const { return kParser(text, spec()); }
  absl::Status Check(std::string_view text) const override { return Parse(text).status(); }
};

absl::StatusOr<bool> ParseBoolValue(std::string_view text, const KeySpec& spec);
absl::StatusOr<int64_t> ParseIntValue(std::string_view text, const KeySpec& spec);
absl::StatusOr<int64_t> ParseSizeValue(std::string_view text, const KeySpec& spec);
absl::StatusOr<Duration> ParseTimeValue(std::string_view text, const KeySpec& spec);
absl::StatusOr<double> ParseRealValue(std::string_view text, const KeySpec& spec);
absl::StatusOr<std::string> ParseTextValue(std::string_view text, const KeySpec& spec);
absl::StatusOr<std::string> ParseRawValue(std::string_view text, const KeySpec& spec);
absl::StatusOr<std::vector<std::string>> ParseListValue(std::string_view text, const KeySpec& spec);
absl::StatusOr<Address> ParseAddressValue(std::string_view text, const KeySpec& spec);

using BoolKey = Key<bool, ParseBoolValue>;
using IntKey = Key<int64_t, ParseIntValue>;
using SizeKey = Key<int64_t, ParseSizeValue>;   // Bytes, or with k, m, g, t, p or e.
using TimeKey = Key<Duration, ParseTimeValue>;  // In `unit`, or with ns, us, ms, s, m, h or d.
using RealKey = Key<double, ParseRealValue>;
using TextKey = Key<std::string, ParseTextValue>;               // Trimmed.
using RawKey = Key<std::string, ParseRawValue>;                 // Space counts.
using ListKey = Key<std::vector<std::string>, ParseListValue>;  // Commas; items are trimmed.
using AddressKey = Key<Address, ParseAddressValue>;             // host:port.

}  // namespace tusk
