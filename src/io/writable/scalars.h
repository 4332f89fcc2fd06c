// The Writables that hold one number or one run of bytes. None allocates: those that hold bytes
// are views.
#pragma once

#include <array>
#include <compare>
#include <string>
#include <string_view>

#include "io/writable/writable.h"

namespace tusk::io {

struct NullWritable {
  static constexpr std::string_view kClassName = "org.apache.hadoop.io.NullWritable";

  void Read(DataInput& /*in*/) {}
  void Write(std::string& /*out*/) const {}
  uint32_t Hash() const { return 0; }
  void AppendText(std::string& out) const { out += "(null)"; }
  std::strong_ordering operator<=>(const NullWritable&) const = default;
};

struct BooleanWritable {
  static constexpr std::string_view kClassName = "org.apache.hadoop.io.BooleanWritable";
  bool value = false;

  void Read(DataInput& in) { value = in.Fixed<int8_t>() != 0; }
  void Write(std::string& out) const { out.push_back(value ? 1 : 0); }
  uint32_t Hash() const { return value ? 0 : 1; }
  void AppendText(std::string& out) const { out += value ? "true" : "false"; }
  std::strong_ordering operator<=>(const BooleanWritable&) const = default;
};

template <std::signed_integral T, bool kVariableLength = false>
struct IntegerWritable {
  static constexpr std::string_view kClassName = [] {
    if (sizeof(T) == 1) return "org.apache.hadoop.io.ByteWritable";
    if (sizeof(T) == 2) return "org.apache.hadoop.io.ShortWritable";
    if (kVariableLength && sizeof(T) == 4) return "org.apache.hadoop.io.VIntWritable";
    if (kVariableLength) return "org.apache.hadoop.io.VLongWritable";
    if (sizeof(T) == 4) return "org.apache.hadoop.io.IntWritable";
    return "org.apache.hadoop.io.LongWritable";
  }();
  T value = 0;

  void Read(DataInput& in) {
    if constexpr (kVariableLength) {
      const int64_t wide = in.VLong();
      if (!std::in_range<T>(wide)) in.Fail("a number is too large for its type");
      value = static_cast<T>(wide);
    } else {
      value = in.Fixed<T>();
    }
  }
  void Write(std::string& out) const {
    kVariableLength ? AppendVLong(out, value) : AppendBigEndian(out, value);
  }
  uint32_t Hash() const { return Datum<T>::Hash(value); }
  void AppendText(std::string& out) const {
    Scratch scratch;
    out += Datum<T>::Text(value, scratch);
  }
  std::strong_ordering operator<=>(const IntegerWritable&) const = default;
};

using ByteWritable = IntegerWritable<int8_t>;
using ShortWritable = IntegerWritable<int16_t>;
using IntWritable = IntegerWritable<int32_t>;
using LongWritable = IntegerWritable<int64_t>;
using VIntWritable = IntegerWritable<int32_t, true>;
using VLongWritable = IntegerWritable<int64_t, true>;

// As Java 19 and later print them.
void AppendRealText(float value, std::string& out);
void AppendRealText(double value, std::string& out);

// Ordered as by Java's Double.compare: -0.0 before 0.0, and NaN last.
template <std::floating_point T, std::signed_integral Bits>
struct RealWritable {
  static constexpr std::string_view kClassName =
      sizeof(T) == 4 ? std::string_view("org.apache.hadoop.io.FloatWritable")
                     : std::string_view("org.apache.hadoop.io.DoubleWritable");
  T value = 0;

  void Read(DataInput& in) { value = std::bit_cast<T>(in.Fixed<Bits>()); }
  void Write(std::string& out) const { AppendBigEndian(out, ToBits()); }
  uint32_t Hash() const { return static_cast<uint32_t>(ToBits()); }
  void AppendText(std::string& out) const { AppendRealText(value, out); }
  std::strong_ordering operator<=>(const RealWritable& other) const {
    return Rank() <=> other.Rank();
  }
  bool operator==(const RealWritable& other) const { return ToBits() == other.ToBits(); }

 private:
  Bits ToBits() const {
    return std::bit_cast<Bits>(std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value);
  }
  Bits Rank() const {
    const Bits bits = ToBits();
    return bits < 0 ? bits ^ std::numeric_limits<Bits>::max() : bits;
  }
};

using FloatWritable = RealWritable<float, int32_t>;
using DoubleWritable = RealWritable<double, int64_t>;

// Any bytes, usually UTF-8. Positions are byte offsets.
struct Text {
  static constexpr std::string_view kClassName = "org.apache.hadoop.io.Text";
  std::string_view value;

  void Read(DataInput& in) { value = in.Bytes(in.VLong()); }
  void Write(std::string& out) const {
    AppendVLong(out, std::ssize(value));
    out += value;
  }
  uint32_t Hash() const { return Datum<std::string>::Hash(value); }
  // What is not UTF-8 becomes U+FFFD.
  void AppendText(std::string& out) const;
  std::strong_ordering operator<=>(const Text&) const = default;

  // -1 if `what` does not occur at or after `start`.
  int64_t Find(std::string_view what, size_t start = 0) const {
    return static_cast<int64_t>(value.find(what, start));
  }
  // -1 unless a well-formed character starts at `position`.
  int32_t CodePointAt(size_t position) const;
  // With U+FFFD for what is not UTF-8.
  std::u32string CodePoints() const;
};

// The forerunner of Text, in which ObjectWritable keeps strings. It holds at most 65,535 bytes, and
// a character beyond U+FFFF as two surrogates of three bytes each.
struct Utf8 {
  static constexpr std::string_view kClassName = "org.apache.hadoop.io.UTF8";
  std::string_view value;

  void Read(DataInput& in) { value = in.Bytes(in.Fixed<uint16_t>()); }
  void Write(std::string& out) const {
    TUSK_CHECK(value.size() <= UINT16_MAX);
    AppendBigEndian<uint16_t>(out, value.size());
    out += value;
  }
  uint32_t Hash() const { return Datum<std::string>::Hash(value); }
  void AppendText(std::string& out) const;
  std::strong_ordering operator<=>(const Utf8&) const = default;
};

struct BytesWritable {
  static constexpr std::string_view kClassName = "org.apache.hadoop.io.BytesWritable";
  std::string_view value;

  void Read(DataInput& in) { value = in.Bytes(in.Fixed<int32_t>()); }
  void Write(std::string& out) const {
    AppendBigEndian<int32_t>(out, value.size());
    out += value;
  }
  uint32_t Hash() const { return Datum<std::string>::Hash(value); }
  void AppendText(std::string& out) const;
  std::strong_ordering operator<=>(const BytesWritable&) const = default;
};

struct Md5Hash {
  static constexpr std::string_view kClassName = "org.apache.hadoop.io.MD5Hash";
  std::array<uint8_t, 16> value{};

  void Read(DataInput& in) {
    for (uint8_t& byte : value) byte = in.Fixed<uint8_t>();
  }
  void Write(std::string& out) const { out.append(value.begin(), value.end()); }
  uint32_t Hash() const {
    return LoadBigEndian<uint32_t>(reinterpret_cast<const char*>(value.data()));
  }
  void AppendText(std::string& out) const;
  std::strong_ordering operator<=>(const Md5Hash&) const = default;
};

// Appends UTF-8. A surrogate becomes '?', as when Java prints one.
void AppendCodePoint(char32_t code_point, std::string& out);

}  // namespace tusk::io
