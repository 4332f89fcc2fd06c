// A job's records as rows: the parts of the key and then those of the value, without any Null.
#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "io/columnar/column.h"
#include "mapreduce/api/files.h"
#include "mapreduce/api/types.h"

namespace tusk::mapreduce {

using io::Column;
using io::ColumnType;

template <typename T>
struct Cells {
  static_assert(std::is_arithmetic_v<T> || std::same_as<T, std::string> ||
                    std::same_as<T, io::BytesWritable>,
                "a column must be a bool, a signed integer, a float, a double, a std::string, a "
                "BytesWritable, or a std::optional of a plain one");
  static constexpr ColumnType kType = [] {
    if (std::same_as<T, bool>) return ColumnType::kBool;
    if (std::integral<T>) return sizeof(T) == 8 ? ColumnType::kInt64 : ColumnType::kInt32;
    if (std::floating_point<T>) return sizeof(T) == 8 ? ColumnType::kDouble : ColumnType::kFloat;
    return std::same_as<T, std::string> ? ColumnType::kString : ColumnType::kBinary;
  }();

  static void Describe(std::vector<Column>& columns) {
    columns.push_back({.type = kType, .nullable = false});
  }
  // Calls `row.Add` with a bool, int32_t, int64_t, float, double or std::string_view.
  static void AddTo(auto& row, const View<T>& value) {
    if constexpr (kType == ColumnType::kBinary) {
      row.Add(value.value);
    } else if constexpr (kType == ColumnType::kInt32) {
      row.Add(int32_t{value});
    } else {
      row.Add(value);
    }
  }
};

template <>
struct Cells<Null> {
  static void Describe(std::vector<Column>& /*columns*/) {}
  static void AddTo(auto& /*row*/, Null /*value*/) {}
};

template <typename T>
struct Cells<std::optional<T>> {
  static void Describe(std::vector<Column>& columns) {
    columns.push_back({.type = Cells<T>::kType, .nullable = true});
  }
  static void AddTo(auto& row, const std::optional<View<T>>& value) {
    value ? Cells<T>::AddTo(row, *value) : row.AddNull();
  }
};

template <typename... Ts>
struct Cells<std::tuple<Ts...>> {
  static void Describe(std::vector<Column>& columns) { (Cells<Ts>::Describe(columns), ...); }
  static void AddTo(auto& row, const std::tuple<View<Ts>...>& value) {
    std::apply([&](const auto&... parts) { (Cells<Ts>::AddTo(row, parts), ...); }, value);
  }
};

// Joins them, under the names that the job's settings give, or else "key" and "value", numbered
// from 1 where there are several.
std::vector<Column> NameColumns(std::vector<Column> of_key, std::vector<Column> of_value,
                                const Configuration& configuration);

template <typename Key, typename Value>
std::vector<Column> ColumnsOf(const OutputFile& file) {
  std::vector<Column> of_key;
  std::vector<Column> of_value;
  Cells<Key>::Describe(of_key);
  Cells<Value>::Describe(of_value);
  return NameColumns(std::move(of_key), std::move(of_value), file.configuration());
}

}  // namespace tusk::mapreduce
