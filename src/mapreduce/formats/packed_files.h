#pragma once

#include "mapreduce/api/files.h"

namespace tusk::mapreduce {

// For formats that read lines. Throws if the file's name is that of an archive or a workbook.
void RefusePackedFile(const InputFile& file);

}  // namespace tusk::mapreduce
