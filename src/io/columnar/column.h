// The columns of Parquet and ORC files. tusk-columnar includes this, so it uses only the standard
// library.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

namespace tusk::io {

enum class ColumnarFormat { kParquet, kOrc };

enum class ColumnType {
  kBool,
  kInt32,  // Also narrower integers, when read.
  kInt64,
  kFloat,
  kDouble,
  kString,  // Meant to be UTF-8, but any bytes are kept.
  kBinary,
  // The rest can only be read.
  kUint64,
  kDecimal,  // As text: -12.50.
  kTime,     // A date, a time or both, as text: 2024-02-29 13:00:00.000Z.
  kNested,   // A list, map, struct or union, as JSON.
};

constexpr std::string_view NameOf(ColumnType type) {
  constexpr std::array kNames = {"bool",   "int32",  "int64",   "float", "double", "string",
                                 "binary", "uint64", "decimal", "time",  "nested"};
  return kNames.at(static_cast<size_t>(type));
}

constexpr bool IsReal(ColumnType type) {
  return type == ColumnType::kFloat || type == ColumnType::kDouble;
}

constexpr bool IsText(ColumnType type) {
  return type >= ColumnType::kString && type != ColumnType::kUint64;
}

struct Column {
  std::string name;
  ColumnType type = ColumnType::kString;
  bool nullable = true;  // ORC does not record this.

  friend bool operator==(const Column&, const Column&) = default;
};

}  // namespace tusk::io
