#include "columnar/cells.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/util/decimal.h>
#include <arrow/util/float16.h>
#include <arrow/util/formatting.h>
#include <arrow/visit_array_inline.h>

#include <stdexcept>

#include "io/columnar/json.h"

namespace tusk::io::columnar {
namespace {

using arrow::Type;

template <typename T>
concept AnyList = requires(const T& array) {
  array.value_length(0);
  array.values();
};

// `unscaled` is an integer. Arrow's own text has an exponent if the value is small.
void AppendDecimal(std::string& out, std::string unscaled, int scale) {
  if (unscaled.starts_with('-')) {
    out += '-';
    unscaled.erase(0, 1);
  }
  if (scale > 0) {
    if (std::ssize(unscaled) <= scale) unscaled.insert(0, scale + 1 - unscaled.size(), '0');
    unscaled.insert(unscaled.size() - scale, 1, '.');
  }
  out += unscaled;
  if (scale < 0) out += "e" + std::to_string(-scale);
}

class JsonPrinter {
 public:
  explicit JsonPrinter(std::string& out) : out_(out) {}

  // Takes an array of a nested type.
  template <typename Array>
  void Nested(const Array& array, int64_t row) {
    if constexpr (std::same_as<Array, arrow::StructArray>) {
      Join('{', '}', 0, array.num_fields(), [&](int64_t i) {
        AppendJsonString(out_, array.type()->field(i)->name());
        out_ += ':';
        Value(*array.field(i), row);
      });
    } else if constexpr (std::same_as<Array, arrow::MapArray>) {
      Join('{', '}', array.value_offset(row), array.value_length(row), [&](int64_t i) {
        Key(*array.keys(), i);
        Value(*array.items(), i);
      });
    } else if constexpr (std::same_as<Array, arrow::SparseUnionArray>) {
      Value(*array.field(array.child_id(row)), row);
    } else if constexpr (std::same_as<Array, arrow::DenseUnionArray>) {
      Value(*array.field(array.child_id(row)), array.value_offset(row));
    } else {
      Join('[', ']', array.value_offset(row), array.value_length(row),
           [&](int64_t i) { Value(*array.values(), i); });
    }
  }

 private:
  template <typename Print>
  void Join(char open, char close, int64_t first, int64_t count, const Print& print) {
    out_ += open;
    for (int64_t i = 0; i < count; ++i) {
      if (i > 0) out_ += ',';
      print(first + i);
    }
    out_ += close;
  }

  // JSON's keys are strings, so any other is quoted.
  void Key(const arrow::Array& keys, int64_t row) {
    const size_t start = out_.size();
    Value(keys, row);
    if (out_[start] != '"') {
      const std::string key = out_.substr(start);
      out_.resize(start);
      AppendJsonString(out_, key);
    }
    out_ += ':';
  }

  void Value(const arrow::Array& array, int64_t row) {
    cell_.Clear();
    AddCells(array, row, row + 1, cell_);
    AppendJsonCell(out_, ColumnTypeOf(*array.type()), cell_.view(), 0);
  }

  std::string& out_;
  ColumnBuilder cell_;
};

// Arrow calls Visit with the array as its own class, so each type gets a loop of its own.
struct CellVisitor {
  template <typename Array>
  arrow::Status Visit(const Array& array) {
    using T = typename Array::TypeClass;
    if constexpr (std::same_as<T, arrow::ExtensionType>) {
      AddCells(*array.storage(), begin, end, out);
    } else if constexpr (std::same_as<T, arrow::NullType>) {
      for (int64_t i = begin; i < end; ++i) out.AddNull();
    } else if constexpr (std::same_as<T, arrow::DictionaryType>) {
      Each(array, [&](int64_t i) {
        const int64_t index = array.GetValueIndex(i);
        AddCells(*array.dictionary(), index, index + 1, out);
      });
    } else if constexpr (std::same_as<T, arrow::HalfFloatType>) {
      Each(array, [&](int64_t i) {
        out.AddReal(arrow::util::Float16::FromBits(array.Value(i)).ToDouble());
      });
    } else if constexpr (arrow::is_floating_type<T>::value) {
      Each(array, [&](int64_t i) { out.AddReal(array.Value(i)); });
    } else if constexpr (arrow::is_integer(T::type_id) || T::type_id == Type::BOOL ||
                         T::type_id == Type::DURATION) {
      Each(array, [&](int64_t i) { out.AddInteger(static_cast<int64_t>(array.Value(i))); });
    } else if constexpr (arrow::is_decimal(T::type_id)) {
      using Decimal = typename arrow::TypeTraits<T>::CType;
      const int scale = static_cast<const T&>(*array.type()).scale();
      EachText(array, [&](int64_t i) {
        AppendDecimal(out.text, Decimal(array.GetValue(i)).ToIntegerString(), scale);
      });
    } else if constexpr (arrow::is_temporal(T::type_id)) {
      arrow::internal::StringFormatter<T> format(array.type().get());
      EachText(array, [&](int64_t i) {
        format(array.Value(i), [&](std::string_view text) { out.text += text; });
      });
    } else if constexpr (requires { out.AddText(array.GetView(0)); }) {
      Each(array, [&](int64_t i) { out.AddText(array.GetView(i)); });
    } else if constexpr (AnyList<Array> || T::type_id == Type::STRUCT ||
                         arrow::is_union(T::type_id)) {
      JsonPrinter printer(out.text);
      EachText(array, [&](int64_t i) { printer.Nested(array, i); });
    } else {
      return arrow::Status::NotImplemented("cannot read values of type ", *array.type());
    }
    return arrow::Status::OK();
  }

  template <typename Add>
  void Each(const arrow::Array& array, const Add& add) {
    for (int64_t i = begin; i < end; ++i) array.IsNull(i) ? out.AddNull() : add(i);
  }

  template <typename Append>
  void EachText(const arrow::Array& array, const Append& append) {
    Each(array, [&](int64_t i) {
      const size_t start = out.text.size();
      append(i);
      out.EndText(start);
    });
  }

  int64_t begin;
  int64_t end;
  ColumnBuilder& out;
};

}  // namespace

ColumnType ColumnTypeOf(const arrow::DataType& type) {
  const Type::type id = type.id();
  if (id == Type::EXTENSION) {
    return ColumnTypeOf(*static_cast<const arrow::ExtensionType&>(type).storage_type());
  }
  if (id == Type::DICTIONARY) {
    return ColumnTypeOf(*static_cast<const arrow::DictionaryType&>(type).value_type());
  }
  if (id == Type::BOOL) return ColumnType::kBool;
  if (id == Type::UINT64) return ColumnType::kUint64;
  if (id == Type::INT64 || id == Type::UINT32 || id == Type::DURATION) return ColumnType::kInt64;
  if (arrow::is_integer(id)) return ColumnType::kInt32;
  if (arrow::is_floating(id)) return id == Type::DOUBLE ? ColumnType::kDouble : ColumnType::kFloat;
  if (arrow::is_decimal(id)) return ColumnType::kDecimal;
  if (arrow::is_temporal(id)) return ColumnType::kTime;
  if (arrow::is_string(id) || id == Type::STRING_VIEW || id == Type::NA) return ColumnType::kString;
  return arrow::is_nested(id) ? ColumnType::kNested : ColumnType::kBinary;
}

void AddCells(const arrow::Array& array, int64_t begin, int64_t end, ColumnBuilder& out) {
  CellVisitor visitor = {begin, end, out};
  const arrow::Status status = arrow::VisitArrayInline(array, &visitor);
  if (!status.ok()) throw std::runtime_error(status.message());
}

}  // namespace tusk::io::columnar
