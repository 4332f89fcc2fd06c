// The types that a job's keys and values can have.
#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

#include "common/bytes.h"

namespace tusk {

// No value, as Hadoop's NullWritable. Text output leaves it out.
struct Null {};

namespace io {

// Room for the bytes or the text of a number.
using Scratch = std::array<char, 32>;

// Each specialization has:
//   View    what a job is given, and emits, for a T; a T can be made from it
//   Encode  bytes that memcmp orders as the values are ordered, so that sorting needs no types
//   Decode  the reverse, which may point into the bytes
//   Hash    the hashCode of the matching Writable, so that keys go to the same reducers as in
//   Hadoop Text    the toString of that Writable
template <typename T>
struct Datum;

template <typename T>
concept IsDatum = requires { typename Datum<T>::View; };

template <typename T>
using View = typename Datum<T>::View;

template <>
struct Datum<Null> {
  using View = Null;
  static std::string_view Encode(Null /*value*/, Scratch& /*scratch*/) { return ""; }
  static Null Decode(std::string_view /*bytes*/) { return {}; }
  static uint32_t Hash(Null /*value*/) { return 0; }
  static std::string_view Text(Null /*value*/, Scratch& /*scratch*/) { return ""; }
};

template <>
struct Datum<std::string> {
  using View = std::string_view;
  static std::string_view Encode(View value, Scratch& /*scratch*/) { return value; }
  static View Decode(std::string_view bytes) { return bytes; }
  static uint32_t Hash(View value) {
    uint32_t hash = 1;
    for (const char byte : value) hash = 31 * hash + static_cast<int8_t>(byte);
    return hash;
  }
  static std::string_view Text(View value, Scratch& /*scratch*/) { return value; }
};

template <std::signed_integral T>
struct Datum<T> {
  using View = T;
  static constexpr T kSignBit = std::numeric_limits<T>::min();

  static std::string_view Encode(T value, Scratch& scratch) {
    StoreBigEndian<T>(scratch.data(), value ^ kSignBit);
    return {scratch.data(), sizeof(T)};
  }
  static T Decode(std::string_view bytes) { return LoadBigEndian<T>(bytes.data()) ^ kSignBit; }
  static uint32_t Hash(T value) { return static_cast<uint32_t>(value); }
  static std::string_view Text(T value, Scratch& scratch) {
    return {scratch.data(), std::to_chars(scratch.begin(), scratch.end(), value).ptr};
  }
};

// Ordered as by Java's Double.compare: -0.0 before 0.0, and NaN last.
template <>
struct Datum<double> {
  using View = double;

  static std::string_view Encode(double value, Scratch& scratch) {
    return Datum<int64_t>::Encode(FlipNegative(Bits(value)), scratch);
  }
  static double Decode(std::string_view bytes) {
    return std::bit_cast<double>(FlipNegative(Datum<int64_t>::Decode(bytes)));
  }
  static uint32_t Hash(double value) { return static_cast<uint32_t>(Bits(value)); }
  static std::string_view Text(double value, Scratch& scratch);

 private:
  static int64_t Bits(double value) {
    return std::bit_cast<int64_t>(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN()
                                                    : value);
  }
  static int64_t FlipNegative(int64_t bits) { return bits < 0 ? bits ^ INT64_MAX : bits; }
};

}  // namespace io
}  // namespace tusk
