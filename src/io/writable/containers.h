// The Writables that hold other Writables.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "io/writable/scalars.h"

namespace tusk::io {

// Appends "[a, b]".
template <Writable T>
void AppendListText(const std::vector<T>& items, std::string& out) {
  out += '[';
  for (const T& item : items) {
    if (&item != items.data()) out += ", ";
    item.AppendText(out);
  }
  out += ']';
}

// The bytes of this and the next two do not name their items' classes, so in Java a subclass does.
// Register each under that subclass's name.
template <Writable T>
struct ArrayWritable {
  static_assert(!std::is_empty_v<T>, "an array's items must take at least one byte each");
  std::vector<T> items;

  void Read(DataInput& in) {
    items.clear();
    for (size_t left = in.Count(); left > 0 && in.ok(); --left) items.emplace_back().Read(in);
  }
  void Write(std::string& out) const {
    AppendBigEndian<int32_t>(out, items.size());
    for (const T& item : items) item.Write(out);
  }
  void AppendText(std::string& out) const {
    out.append("ArrayWritable [valueClass=class ").append(T::kClassName).append(", values=");
    AppendListText(items, out);
    out += ']';
  }
};

template <Writable T>
struct TwoDArrayWritable {
  static_assert(!std::is_empty_v<T>, "an array's items must take at least one byte each");
  std::vector<std::vector<T>> rows;

  void Read(DataInput& in) {
    rows.clear();
    const size_t count = in.Count();
    DataInput sizes(in.Bytes(count * sizeof(uint32_t)));
    while (!sizes.rest().empty() && in.ok()) {
      std::vector<T>& row = rows.emplace_back();
      for (auto left = sizes.Fixed<uint32_t>(); left > 0 && in.ok(); --left) {
        row.emplace_back().Read(in);
      }
    }
  }
  void Write(std::string& out) const {
    AppendBigEndian<int32_t>(out, rows.size());
    for (const std::vector<T>& row : rows) AppendBigEndian<int32_t>(out, row.size());
    for (const std::vector<T>& row : rows) {
      for (const T& item : row) item.Write(out);
    }
  }
  // Java prints only an address.
  void AppendText(std::string& out) const {
    out += '[';
    for (const std::vector<T>& row : rows) {
      if (&row != rows.data()) out += ", ";
      AppendListText(row, out);
    }
    out += ']';
  }
};

// `Types` are those of the Java subclass's getTypes, in order.
template <Writable... Types>
struct GenericWritable {
  std::variant<Types...> value;

  void Read(DataInput& in) {
    const size_t wanted = in.Fixed<uint8_t>();
    if (wanted >= sizeof...(Types)) return in.Fail("its type is not among those listed");
    size_t index = 0;
    ((index++ == wanted ? value.template emplace<Types>().Read(in) : void()), ...);
  }
  void Write(std::string& out) const {
    out += static_cast<char>(value.index());
    std::visit([&](const auto& held) { held.Write(out); }, value);
  }
  void AppendText(std::string& out) const {
    std::visit(
        [&]<typename T>(const T& held) {
          out.append("GW[class=").append(T::kClassName).append(",value=");
          held.AppendText(out);
        },
        value);
    out += ']';
  }
};

// Entries are kept, written and printed in the order in which they were added or read.
class MapWritable {
 public:
  static constexpr std::string_view kClassName = "org.apache.hadoop.io.MapWritable";
  using Entry = std::pair<AnyWritable, AnyWritable>;

  // Replaces any entry with that key. Fails if the map would name more than 127 classes.
  absl::Status Put(AnyWritable key, AnyWritable value);
  // Null if absent. Takes linear time.
  const AnyWritable* Find(const AnyWritable& key) const;
  const std::vector<Entry>& entries() const { return entries_; }

  void Read(DataInput& in);
  void Write(std::string& out) const;
  uint32_t Hash() const;
  void AppendText(std::string& out) const;

 private:
  friend class SortedMapWritable;

  // Zero if the class has none.
  int IdOf(std::string_view class_name) const;
  AnyWritable ReadTagged(DataInput& in) const;

  std::vector<Entry> entries_;
  std::vector<std::pair<int, std::string>> added_classes_;  // Those with no predefined id.
};

class SortedMapWritable : private MapWritable {
 public:
  static constexpr std::string_view kClassName = "org.apache.hadoop.io.SortedMapWritable";

  // Keys must all be of one class, which has an order.
  absl::Status Put(AnyWritable key, AnyWritable value);
  using MapWritable::entries;
  using MapWritable::Find;

  using MapWritable::Read;
  using MapWritable::Write;
  uint32_t Hash() const { return MapWritable::Hash() - 1; }
  // As in Java, the class and the hash rather than the entries.
  void AppendText(std::string& out) const;
};

// A Java value, with the name of its declared class. With neither `instance` nor `items`, null.
struct ObjectWritable {
  static constexpr std::string_view kClassName = "org.apache.hadoop.io.ObjectWritable";
  std::string declared_class;  // As Class.getName gives it: "int", "java.lang.String", "[I".
  // A primitive is held as its Writable, a char as a ShortWritable, and a String or the name of an
  // enum's constant as a Utf8.
  std::optional<AnyWritable> instance;
  std::optional<std::vector<ObjectWritable>> items;  // Of an array.

  void Read(DataInput& in);
  void Write(std::string& out) const;
  void AppendText(std::string& out) const;
};

struct ArrayPrimitiveWritable {
  static constexpr std::string_view kClassName = "org.apache.hadoop.io.ArrayPrimitiveWritable";
  std::string_view item_class;  // "int", "double" and so on.
  int32_t count = 0;
  std::string_view items;  // End to end, each as ObjectWritable holds it.

  void Read(DataInput& in);
  void Write(std::string& out) const;
  void AppendText(std::string& out) const;
};

struct EnumSetWritable {
  static constexpr std::string_view kClassName = "org.apache.hadoop.io.EnumSetWritable";
  std::string_view enum_class;
  std::optional<std::vector<Utf8>> names;  // In the enum's order. Absent for a null set.

  void Read(DataInput& in);
  void Write(std::string& out) const;
  void AppendText(std::string& out) const;
};

}  // namespace tusk::io
