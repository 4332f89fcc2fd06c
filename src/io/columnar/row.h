// A row of a Parquet or ORC file.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/columnar/batch.h"
#include "io/columnar/column.h"

namespace tusk::io {

// A view into its reader's buffers: it, and any text got from it, last until the reader's Next.
// Misuse throws std::invalid_argument, which names the column.
class Row {
 public:
  Row(const Row&) = delete;
  Row& operator=(const Row&) = delete;

  size_t size() const { return columns_.size(); }
  const std::vector<Column>& columns() const { return columns_; }
  size_t IndexOf(std::string_view name) const {
    for (size_t i = 0; i < size(); ++i) {
      if (columns_[i].name == name) return i;
    }
    RefuseName(name);
  }

  bool IsNull(size_t column) const {
    if (column >= size()) RefuseIndex(column);
    return views_[column].IsNull(index_);
  }
  bool IsNull(std::string_view name) const { return IsNull(IndexOf(name)); }

  // A value that is not null, as: bool; int64_t, for any integer that fits; double, for float too;
  // or std::string_view, for all other types.
  template <typename T>
  T Get(size_t column) const {
    const bool is_null = IsNull(column);
    const ColumnType type = columns_[column].type;
    const ColumnView& view = views_[column];
    if constexpr (std::same_as<T, bool>) {
      if (is_null || type != ColumnType::kBool) RefuseValue(column, "bool");
      return view.Integer(index_) != 0;
    } else if constexpr (std::same_as<T, int64_t>) {
      const int64_t value = view.Integer(index_);
      const bool fits = type == ColumnType::kInt32 || type == ColumnType::kInt64 ||
                        (type == ColumnType::kUint64 && value >= 0);
      if (is_null || !fits) RefuseValue(column, "int64_t");
      return value;
    } else if constexpr (std::same_as<T, double>) {
      if (is_null || !IsReal(type)) RefuseValue(column, "double");
      return view.Real(index_);
    } else {
      static_assert(std::same_as<T, std::string_view>,
                    "Row::Get gives bool, int64_t, double or std::string_view");
      if (is_null || !IsText(type)) RefuseValue(column, "std::string_view");
      return view.Text(index_);
    }
  }
  template <typename T>
  T Get(std::string_view name) const {
    return Get<T>(IndexOf(name));
  }

  // Appends an object, without a newline.
  void AppendJson(std::string& out) const;

 private:
  friend class ColumnarReader;
  Row() = default;

  [[noreturn]] void RefuseName(std::string_view name) const;
  [[noreturn]] void RefuseIndex(size_t column) const;
  [[noreturn]] void RefuseValue(size_t column, std::string_view wanted) const;

  std::vector<Column> columns_;
  std::vector<ColumnView> views_;
  size_t index_ = 0;  // In the batch.
};

}  // namespace tusk::io
