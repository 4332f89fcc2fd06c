// Rows as they travel to and from tusk-columnar: column by column, in three buffers each.
//   present  a byte for each row: 0 is null
//   cells    8 bytes for each row: an integer, a double, or a place in `text` (offset << 32 | size)
//   text     the bytes of the values that are text
// tusk-columnar includes this, so it uses only the standard library.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace tusk::io {

// Points into a message or a builder.
struct ColumnView {
  bool IsNull(size_t row) const { return present[row] == 0; }
  int64_t Integer(size_t row) const {
    int64_t value;
    std::memcpy(&value, cells.data() + row * sizeof(value), sizeof(value));
    return value;
  }
  double Real(size_t row) const { return std::bit_cast<double>(Integer(row)); }
  std::string_view Text(size_t row) const {
    const auto place = static_cast<uint64_t>(Integer(row));
    return text.substr(place >> 32, static_cast<uint32_t>(place));
  }

  std::string_view present;
  std::string_view cells;
  std::string_view text;
};

// Its text must stay under 4 GB.
struct ColumnBuilder {
  void AddNull() {
    present.push_back(0);
    cells.push_back(0);
  }
  void AddInteger(int64_t value) {
    present.push_back(1);
    cells.push_back(value);
  }
  void AddReal(double value) { AddInteger(std::bit_cast<int64_t>(value)); }
  void AddText(std::string_view value) {
    text += value;
    EndText(text.size() - value.size());
  }
  // Makes a value of what has been appended to `text` from `start` on.
  void EndText(size_t start) {
    AddInteger(static_cast<int64_t>(start << 32 | (text.size() - start)));
  }
  ColumnView view() const {
    return {present,
            {reinterpret_cast<const char*>(cells.data()), cells.size() * sizeof(int64_t)},
            text};
  }
  void Clear() {
    present.clear();
    cells.clear();
    text.clear();
  }

  std::string present;
  std::vector<int64_t> cells;
  std::string text;
};

}  // namespace tusk::io
