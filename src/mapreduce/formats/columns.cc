#include "mapreduce/formats/columns.h"

#include "common/keys/job_formats.h"
#include "mapreduce/api/failure.h"

namespace tusk::mapreduce {
namespace {

void NameAfter(std::string_view stem, std::vector<Column>& columns) {
  for (size_t i = 0; i < columns.size(); ++i) {
    columns[i].name = columns.size() == 1 ? std::string(stem) : fmt::format("{}{}", stem, i + 1);
  }
}

}  // namespace

std::vector<Column> NameColumns(std::vector<Column> of_key, std::vector<Column> of_value,
                                const Configuration& configuration) {
  NameAfter("key", of_key);
  NameAfter("value", of_value);
  std::vector<Column> columns = std::move(of_key);
  columns.insert(columns.end(), of_value.begin(), of_value.end());
  const std::vector<std::string> names = configuration.Get(keys::kOutputColumns);
  if (names.empty()) return columns;
  if (names.size() != columns.size()) {
    ThrowInvalid("{} has {} names, but the job writes {} columns", keys::kOutputColumns.name(),
                 names.size(), columns.size());
  }
  for (size_t i = 0; i < names.size(); ++i) columns[i].name = names[i];
  return columns;
}

}  // namespace tusk::mapreduce
