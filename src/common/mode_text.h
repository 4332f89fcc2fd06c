#pragma once

#include <string>

namespace tusk {

// As `ls -l` shows it: "drwxr-xr-t".
inline std::string DescribeMode(bool is_directory, unsigned mode) {
  std::string text = is_directory ? "drwxrwxrwx" : "-rwxrwxrwx";
  for (int bit = 0; bit < 9; ++bit) {
    if ((mode >> bit & 1) == 0) text[9 - bit] = '-';
  }
  if ((mode & 01000) != 0) text.back() = text.back() == 'x' ? 't' : 'T';
  return text;
}

}  // namespace tusk
