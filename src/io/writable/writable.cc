#include "io/writable/writable.h"

#include <deque>
#include <map>
#include <mutex>
#include <shared_mutex>

#include "io/writable/containers.h"

namespace tusk::io {
namespace {

class Registry {
 public:
  static Registry& Get() {
    static auto* const registry = new Registry;
    return *registry;
  }

  const WritableType& Add(WritableType type) {
    const std::unique_lock lock(mutex_);
    const WritableType& added = types_.emplace_back(std::move(type));
    by_name_[added.class_name] = &added;
    return added;
  }

  const WritableType* Find(std::string_view class_name) const {
    const std::shared_lock lock(mutex_);
    const auto found = by_name_.find(class_name);
    return found == by_name_.end() ? nullptr : found->second;
  }

 private:
  Registry() {
    AddAll<NullWritable, BooleanWritable, ByteWritable, ShortWritable, IntWritable, VIntWritable,
           LongWritable, VLongWritable, FloatWritable, DoubleWritable, Text, Utf8, BytesWritable,
           Md5Hash, MapWritable, SortedMapWritable, ObjectWritable, ArrayPrimitiveWritable,
           EnumSetWritable>();
  }

  template <typename... Types>
  void AddAll() {
    (Add(DescribeWritable<Types>()), ...);
  }

  mutable std::shared_mutex mutex_;
  std::deque<WritableType> types_;  // Never moves one, so replaced types stay valid.
  std::map<std::string_view, const WritableType*> by_name_;
};

}  // namespace

absl::Status CheckConsumed(const DataInput& in) {
  if (!in.ok()) return Error(ErrorKind::kCorrupt, "cannot read a Writable: {}", in.failure());
  if (in.rest().empty()) return absl::OkStatus();
  return Error(ErrorKind::kCorrupt, "cannot read a Writable: {} bytes are left over after it",
               in.rest().size());
}

const WritableType& RegisterWritable(WritableType type) {
  return Registry::Get().Add(std::move(type));
}

absl::StatusOr<const WritableType*> WritableNamed(std::string_view class_name) {
  if (const WritableType* type = Registry::Get().Find(class_name)) return type;
  return Error(ErrorKind::kUnsupported,
               "the class {} is unknown; read it with a program that passes it to RegisterWritable",
               class_name);
}

absl::StatusOr<RawComparator> ComparatorNamed(std::string_view class_name) {
  ASSIGN_OR_RETURN(const WritableType* type, WritableNamed(class_name));
  if (type->compare != nullptr) return type->compare;
  return Error(ErrorKind::kUnsupported, "the class {} has no order; register it with a comparator",
               class_name);
}

AnyWritable AnyWritable::Read(std::string_view class_name, DataInput& in) {
  const absl::StatusOr<const WritableType*> type = WritableNamed(class_name);
  if (!type.ok()) {
    in.Fail(MessageOf(type.status()));
    return {};
  }
  const std::string_view start = in.rest();
  in.Nested([&] { (*type)->skip(in); });
  if (!in.ok()) return {};
  return {.type = *type, .bytes = std::string(start.substr(0, start.size() - in.rest().size()))};
}

uint32_t AnyWritable::Hash() const {
  DataInput in(bytes);
  return type->hash(in);
}

void AnyWritable::AppendText(std::string& out) const {
  DataInput in(bytes);
  type->append_text(in, out);
}

}  // namespace tusk::io
