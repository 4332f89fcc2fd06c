#include "io/writable/containers.h"

#include <algorithm>

namespace tusk::io {
namespace {

// A map's predefined ids count up from kFirstId, in this order.
constexpr int kFirstId = -127;
constexpr std::array<std::string_view, 15> kPredefined = {"org.apache.hadoop.io.ArrayWritable",
                                                          BooleanWritable::kClassName,
                                                          BytesWritable::kClassName,
                                                          FloatWritable::kClassName,
                                                          IntWritable::kClassName,
                                                          LongWritable::kClassName,
                                                          MapWritable::kClassName,
                                                          Md5Hash::kClassName,
                                                          NullWritable::kClassName,
                                                          ObjectWritable::kClassName,
                                                          SortedMapWritable::kClassName,
                                                          Text::kClassName,
                                                          "org.apache.hadoop.io.TwoDArrayWritable",
                                                          VIntWritable::kClassName,
                                                          VLongWritable::kClassName};

constexpr std::string_view kWritableInterface = "org.apache.hadoop.io.Writable";
constexpr std::string_view kNullInstance = "org.apache.hadoop.io.ObjectWritable$NullInstance";

// The Writable with the bytes of a Java primitive. Empty for any other class.
std::string_view WritableOfPrimitive(std::string_view name) {
  if (name == "boolean") return BooleanWritable::kClassName;
  if (name == "byte") return ByteWritable::kClassName;
  if (name == "char" || name == "short") return ShortWritable::kClassName;
  if (name == "int") return IntWritable::kClassName;
  if (name == "long") return LongWritable::kClassName;
  if (name == "float") return FloatWritable::kClassName;
  if (name == "double") return DoubleWritable::kClassName;
  return "";
}

bool IsWritableInterface(std::string_view name) {
  return name == kWritableInterface || name == "org.apache.hadoop.io.WritableComparable";
}

bool IsSame(const AnyWritable& a, const AnyWritable& b) {
  return a.bytes == b.bytes && a.type->class_name == b.type->class_name;
}

void AppendObjectText(const ObjectWritable& object, std::string& out) {
  if (object.items) {
    out += '[';
    for (const ObjectWritable& item : *object.items) {
      if (&item != object.items->data()) out += ", ";
      AppendObjectText(item, out);
    }
    out += ']';
  } else if (!object.instance) {
    out += "null";
  } else if (object.declared_class == "char") {
    AppendCodePoint(DataInput(object.instance->bytes).Fixed<uint16_t>(), out);
  } else {
    object.instance->AppendText(out);
  }
}

}  // namespace

int MapWritable::IdOf(std::string_view class_name) const {
  const auto* const known = std::ranges::find(kPredefined, class_name);
  if (known != kPredefined.end()) return kFirstId + static_cast<int>(known - kPredefined.begin());
  for (const auto& [id, name] : added_classes_) {
    if (name == class_name) return id;
  }
  return 0;
}

absl::Status MapWritable::Put(AnyWritable key, AnyWritable value) {
  for (const WritableType* type : {key.type, value.type}) {
    if (IdOf(type->class_name) != 0) continue;
    const int id = added_classes_.empty() ? 1 : added_classes_.back().first + 1;
    if (id > INT8_MAX) {
      return Error(ErrorKind::kInvalidArgument, "cannot put a {} in a map that names {} classes",
                   type->class_name, INT8_MAX);
    }
    added_classes_.emplace_back(id, type->class_name);
  }
  for (Entry& entry : entries_) {
    if (!IsSame(entry.first, key)) continue;
    entry.second = std::move(value);
    return absl::OkStatus();
  }
  entries_.emplace_back(std::move(key), std::move(value));
  return absl::OkStatus();
}

const AnyWritable* MapWritable::Find(const AnyWritable& key) const {
  for (const Entry& entry : entries_) {
    if (IsSame(entry.first, key)) return &entry.second;
  }
  return nullptr;
}

AnyWritable MapWritable::ReadTagged(DataInput& in) const {
  const auto wanted = in.Fixed<int8_t>();
  if (wanted >= kFirstId && wanted < kFirstId + std::ssize(kPredefined)) {
    return AnyWritable::Read(kPredefined[wanted - kFirstId], in);
  }
  for (const auto& [id, name] : added_classes_) {
    if (id == wanted) return AnyWritable::Read(name, in);
  }
  in.Fail("a map entry has a class id that the map does not define");
  return {};
}

void MapWritable::Read(DataInput& in) {
  entries_.clear();
  added_classes_.clear();
  for (int left = in.Fixed<uint8_t>(); left > 0 && in.ok(); --left) {
    const int id = in.Fixed<uint8_t>();
    added_classes_.emplace_back(id, ReadWritable<Utf8>(in).value);
  }
  for (size_t left = in.Count(); left > 0 && in.ok(); --left) {
    AnyWritable key = ReadTagged(in);
    AnyWritable value = ReadTagged(in);
    if (in.ok()) entries_.emplace_back(std::move(key), std::move(value));
  }
}

void MapWritable::Write(std::string& out) const {
  out += static_cast<char>(added_classes_.size());
  for (const auto& [id, name] : added_classes_) {
    out += static_cast<char>(id);
    Utf8{name}.Write(out);
  }
  AppendBigEndian<int32_t>(out, entries_.size());
  for (const auto& [key, value] : entries_) {
    for (const AnyWritable* part : {&key, &value}) {
      out += static_cast<char>(IdOf(part->type->class_name));
      out += part->bytes;
    }
  }
}

uint32_t MapWritable::Hash() const {
  uint32_t hash = 1;
  for (const auto& [key, value] : entries_) hash += key.Hash() ^ value.Hash();
  return hash;
}

void MapWritable::AppendText(std::string& out) const {
  out += '{';
  for (const Entry& entry : entries_) {
    if (&entry != entries_.data()) out += ", ";
    entry.first.AppendText(out);
    out += '=';
    entry.second.AppendText(out);
  }
  out += '}';
}

absl::Status SortedMapWritable::Put(AnyWritable key, AnyWritable value) {
  const WritableType& type = *key.type;
  if (type.compare == nullptr ||
      (!entries_.empty() && entries_[0].first.type->class_name != type.class_name)) {
    return Error(ErrorKind::kInvalidArgument,
                 "cannot put a {} key in this sorted map: use keys of one class that has an order",
                 type.class_name);
  }
  RETURN_IF_ERROR(MapWritable::Put(std::move(key), std::move(value)));
  std::inplace_merge(entries_.begin(), entries_.end() - 1, entries_.end(),
                     [&](const Entry& a, const Entry& b) {
                       return type.compare(a.first.bytes, b.first.bytes) < 0;
                     });
  return absl::OkStatus();
}

void SortedMapWritable::AppendText(std::string& out) const {
  out += fmt::format("{}@{:x}", kClassName, Hash());
}

void ObjectWritable::Read(DataInput& in) {
  instance.reset();
  items.reset();
  declared_class = ReadWritable<Utf8>(in).value;
  if (const std::string_view held = WritableOfPrimitive(declared_class); !held.empty()) {
    instance = AnyWritable::Read(held, in);
  } else if (declared_class.starts_with('[')) {
    items.emplace();
    for (size_t left = in.Count(); left > 0 && in.ok(); --left) {
      in.Nested([&] { items->emplace_back().Read(in); });
    }
  } else {
    // A String, an enum's constant or a Writable's class, which alone of the last two has a
    // package.
    const Utf8 word = ReadWritable<Utf8>(in);
    const bool is_class = word.value.find('.') != std::string_view::npos ||
                          word.value == declared_class || IsWritableInterface(declared_class);
    if (declared_class == "java.lang.String" || !is_class) {
      instance = AnyWritable::Of(word);
    } else if (word.value == kNullInstance) {
      declared_class = ReadWritable<Utf8>(in).value;
    } else {
      instance = AnyWritable::Read(word.value, in);
    }
  }
}

void ObjectWritable::Write(std::string& out) const {
  if (!instance && !items) {
    Utf8{kWritableInterface}.Write(out);
    Utf8{kNullInstance}.Write(out);
  }
  Utf8{declared_class}.Write(out);
  if (items) {
    AppendBigEndian<int32_t>(out, items->size());
    for (const ObjectWritable& item : *items) item.Write(out);
  } else if (instance) {
    const std::string& held = instance->type->class_name;
    const bool is_word =
        held == Utf8::kClassName && declared_class != held && !IsWritableInterface(declared_class);
    if (!is_word && WritableOfPrimitive(declared_class).empty()) Utf8{held}.Write(out);
    out += instance->bytes;
  }
}

void ObjectWritable::AppendText(std::string& out) const {
  out += "OW[class=";
  if (WritableOfPrimitive(declared_class).empty()) {
    out += IsWritableInterface(declared_class) ? "interface " : "class ";
  }
  out.append(declared_class).append(",value=");
  AppendObjectText(*this, out);
  out += ']';
}

void ArrayPrimitiveWritable::Read(DataInput& in) {
  item_class = ReadWritable<Utf8>(in).value;
  count = static_cast<int32_t>(in.Count());
  const std::string_view held = WritableOfPrimitive(item_class);
  if (held.empty()) return in.Fail("an array's items are not of a primitive type");
  DataInput first(in.rest());
  items = in.Bytes(count == 0 ? 0 : count * std::ssize(AnyWritable::Read(held, first).bytes));
  if (!first.ok()) in.Fail(first.failure());
}

void ArrayPrimitiveWritable::Write(std::string& out) const {
  Utf8{item_class}.Write(out);
  AppendBigEndian(out, count);
  out += items;
}

void ArrayPrimitiveWritable::AppendText(std::string& out) const {
  DataInput in(items);
  ObjectWritable item{.declared_class = std::string(item_class)};
  out += '[';
  for (int32_t i = 0; i < count; ++i) {
    item.instance = AnyWritable::Read(WritableOfPrimitive(item_class), in);
    if (!in.ok()) break;
    if (i > 0) out += ", ";
    AppendObjectText(item, out);
  }
  out += ']';
}

void EnumSetWritable::Read(DataInput& in) {
  names.reset();
  const auto count = in.Fixed<int32_t>();
  if (count < -1) return in.Fail("a set has a negative size");
  if (count >= 0) names.emplace();
  if (count <= 0) enum_class = ReadWritable<BytesWritable>(in).value;
  for (int32_t left = count; left > 0 && in.ok(); --left) {
    enum_class = ReadWritable<Utf8>(in).value;
    names->emplace_back().Read(in);
  }
}

void EnumSetWritable::Write(std::string& out) const {
  AppendBigEndian<int32_t>(out, names ? std::ssize(*names) : -1);
  if (!names || names->empty()) return BytesWritable{enum_class}.Write(out);
  for (const Utf8& name : *names) {
    Utf8{enum_class}.Write(out);
    name.Write(out);
  }
}

void EnumSetWritable::AppendText(std::string& out) const {
  if (names) return AppendListText(*names, out);
  out += "(null)";
}

}  // namespace tusk::io
