// Turns Arrow's arrays into the cells that the parent reads.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>

#include "io/columnar/batch.h"
#include "io/columnar/column.h"

namespace tusk::io::columnar {

ColumnType ColumnTypeOf(const arrow::DataType& type);

// Adds the values of `array` from `begin` to before `end`. Throws for a type that it does not know.
void AddCells(const arrow::Array& array, int64_t begin, int64_t end, ColumnBuilder& out);

}  // namespace tusk::io::columnar
