#include "io/columnar/row.h"

#include <stdexcept>

#include <fmt/format.h>

#include "io/columnar/json.h"

namespace tusk::io {

void Row::AppendJson(std::string& out) const {
  out += '{';
  for (size_t i = 0; i < size(); ++i) {
    if (i > 0) out += ',';
    columnar::AppendJsonString(out, columns_[i].name);
    out += ':';
    columnar::AppendJsonCell(out, columns_[i].type, views_[i], index_);
  }
  out += '}';
}

void Row::RefuseName(std::string_view name) const {
  std::vector<std::string_view> names;
  names.reserve(size());
  for (const Column& column : columns_) names.push_back(column.name);
  throw std::invalid_argument(
      fmt::format("no column \"{}\" is being read; the row has: {}", name, fmt::join(names, ", ")));
}

void Row::RefuseIndex(size_t column) const {
  throw std::invalid_argument(fmt::format("no column {} in a row of {} columns", column, size()));
}

void Row::RefuseValue(size_t column, std::string_view wanted) const {
  const auto& [name, type, nullable] = columns_[column];
  if (IsNull(column)) {
    throw std::invalid_argument(fmt::format("column \"{}\" is null here; ask IsNull first", name));
  }
  throw std::invalid_argument(fmt::format(
      "column \"{}\" is of type {}, and its value does not fit {}", name, NameOf(type), wanted));
}

}  // namespace tusk::io
