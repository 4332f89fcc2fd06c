// The types that a job's keys and values can have.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "io/datum.h"
#include "io/writable/scalars.h"

namespace tusk {

// A value as its file holds it: a serialized Writable, or a record in Avro's binary encoding.
struct Encoded {
  std::string_view bytes;
};

namespace mapreduce {

// Each specialization has:
//   View            what a job is given, and emits, for a T; a T can be made from it
//   kIsPlain        whether a T owns all its contents, and is ordered as its encoded bytes are
//   Hash            the hashCode of the Writable that it stands for
//   AppendText      that Writable's text, but with a string's bytes unchanged
//   AppendWritable  that Writable's bytes
// The plain ones can be parts of a tuple:
//   AppendPart      ordered bytes that show where they end
//   TakePart        the reverse. The result may point into `in`, or into `spare`, which has the
//                   capacity for all of `in`
template <typename T>
struct Type;

template <typename T>
concept IsJobType = requires { typename Type<T>::View; };
template <typename T>
concept IsPlain = Type<T>::kIsPlain;
template <typename T>
using View = typename Type<T>::View;

inline int PartitionOfHash(uint32_t hash, int reduces) {
  return static_cast<int>(hash & INT32_MAX) % reduces;
}

template <typename T>
inline constexpr bool kIsNull = std::same_as<T, Null> || std::same_as<T, io::NullWritable>;

// `Stored` is a type with a Datum that holds any T, in the same order.
template <typename T, typename W, typename Stored = T>
struct NumberType {
  using View = T;
  using Writable = W;
  static constexpr bool kIsPlain = true;

  static uint32_t Hash(T value) { return W{value}.Hash(); }
  static void AppendText(T value, std::string& out) { W{value}.AppendText(out); }
  static void AppendWritable(T value, std::string& out) { W{value}.Write(out); }
  static void AppendPart(T value, std::string& out) {
    io::Scratch scratch;
    out += io::Datum<Stored>::Encode(value, scratch);
  }
  static T TakePart(std::string_view& in, std::string& /*spare*/) {
    const Stored value = io::Datum<Stored>::Decode(in);
    in.remove_prefix(sizeof(Stored));
    return static_cast<T>(value);
  }
};

template <std::signed_integral T>
struct Type<T> : NumberType<T, io::IntegerWritable<T>> {};
template <>
struct Type<bool> : NumberType<bool, io::BooleanWritable, int8_t> {};
template <>
struct Type<float> : NumberType<float, io::FloatWritable, double> {};
template <>
struct Type<double> : NumberType<double, io::DoubleWritable> {};

template <>
struct Type<Null> {
  using View = Null;
  using Writable = io::NullWritable;
  static constexpr bool kIsPlain = true;

  static uint32_t Hash(Null /*value*/) { return 0; }
  static void AppendText(Null /*value*/, std::string& /*out*/) {}
  static void AppendWritable(Null /*value*/, std::string& /*out*/) {}
  static void AppendPart(Null /*value*/, std::string& /*out*/) {}
  static Null TakePart(std::string_view& /*in*/, std::string& /*spare*/) { return {}; }
};

template <>
struct Type<std::string> {
  using View = std::string_view;
  using Writable = io::Text;
  static constexpr bool kIsPlain = true;

  static uint32_t Hash(View value) { return io::Text{value}.Hash(); }
  static void AppendText(View value, std::string& out) { out += value; }
  static void AppendWritable(View value, std::string& out) { io::Text{value}.Write(out); }

  // A zero byte becomes 00 FF, and 00 00 ends the string.
  static void AppendPart(View value, std::string& out) {
    for (size_t zero; (zero = value.find('\0')) != View::npos; value.remove_prefix(zero + 1)) {
      out.append(value.substr(0, zero + 1)).push_back('\xff');
    }
    out.append(value).append(2, '\0');
  }
  static View TakePart(std::string_view& in, std::string& spare) {
    const size_t start = spare.size();
    while (true) {
      const size_t zero = in.find('\0');
      const View piece = in.substr(0, zero);
      const bool is_last = in[zero + 1] == '\0';
      in.remove_prefix(zero + 2);
      if (is_last && spare.size() == start) return piece;
      spare += piece;
      if (is_last) return View(spare).substr(start);
      spare += '\0';
    }
  }
};

// Hashed and printed as Hadoop's users write pairs: 163 times the first hash plus the second, and a
// tab between the texts.
template <IsPlain... Ts>
struct Type<std::tuple<Ts...>> {
  using View = std::tuple<mapreduce::View<Ts>...>;
  static constexpr bool kIsPlain = true;

  // Calls `visit(std::type_identity<T>, part)` for each part, in order.
  template <typename Visit>
  static void ForEach(const View& value, const Visit& visit) {
    std::apply([&](const auto&... parts) { (visit(std::type_identity<Ts>(), parts), ...); }, value);
  }
  static uint32_t Hash(const View& value) {
    uint32_t hash = 0;
    ForEach(value, [&]<typename T>(std::type_identity<T>, const auto& part) {
      hash = hash * 163 + Type<T>::Hash(part);
    });
    return hash;
  }
  static void AppendText(const View& value, std::string& out) {
    std::string_view separator;
    ForEach(value, [&]<typename T>(std::type_identity<T>, const auto& part) {
      out += std::exchange(separator, "\t");
      Type<T>::AppendText(part, out);
    });
  }
  static void AppendWritable(const View& value, std::string& out) {
    ForEach(value, [&]<typename T>(std::type_identity<T>, const auto& part) {
      Type<T>::AppendWritable(part, out);
    });
  }
  static void AppendPart(const View& value, std::string& out) {
    ForEach(value, [&]<typename T>(std::type_identity<T>, const auto& part) {
      Type<T>::AppendPart(part, out);
    });
  }
  static View TakePart(std::string_view& in, std::string& spare) {
    return View{Type<Ts>::TakePart(in, spare)...};
  }
};

// For the nulls of Avro, Parquet and ORC. An empty one comes first, and has no text.
template <IsPlain T>
struct Type<std::optional<T>> {
  using View = std::optional<mapreduce::View<T>>;
  static constexpr bool kIsPlain = true;

  static uint32_t Hash(const View& value) { return value ? Type<T>::Hash(*value) : 0; }
  static void AppendText(const View& value, std::string& out) {
    if (value) Type<T>::AppendText(*value, out);
  }
  static void AppendWritable(const View& value, std::string& out) {
    Type<bool>::AppendWritable(value.has_value(), out);
    if (value) Type<T>::AppendWritable(*value, out);
  }
  static void AppendPart(const View& value, std::string& out) {
    Type<bool>::AppendPart(value.has_value(), out);
    if (value) Type<T>::AppendPart(*value, out);
  }
  static View TakePart(std::string_view& in, std::string& spare) {
    if (!Type<bool>::TakePart(in, spare)) return std::nullopt;
    return Type<T>::TakePart(in, spare);
  }
};

template <io::Writable T>
struct Type<T> {
  using View = T;
  using Writable = T;
  static constexpr bool kIsPlain = false;

  static uint32_t Hash(const T& value) { return io::HashOf(value); }
  static void AppendText(const T& value, std::string& out) {
    if constexpr (std::same_as<T, io::Text>) {
      out += value.value;
    } else {
      value.AppendText(out);
    }
  }
  static void AppendWritable(const T& value, std::string& out) { value.Write(out); }
};

template <>
struct Type<Encoded> {
  using View = Encoded;
  static constexpr bool kIsPlain = false;

  static uint32_t Hash(Encoded value) { return Type<std::string>::Hash(value.bytes); }
  static void AppendText(Encoded value, std::string& out) {
    io::BytesWritable{value.bytes}.AppendText(out);
  }
  static void AppendWritable(Encoded value, std::string& out) { out += value.bytes; }
};

}  // namespace mapreduce
}  // namespace tusk
