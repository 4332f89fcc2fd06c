// What the readers of record files say about one that is cut short.
#pragma once

#include "common/errors.h"
#include "common/keys/formats.h"

namespace tusk::io {

// Adds the remedy to an error that salvage would have made a warning.
inline absl::Status SuggestSalvage(const absl::Status& cut_short) {
  return Error(KindOf(cut_short), "{}; to keep only its whole records, give -D {}=true", cut_short,
               keys::kSalvage.name());
}

}  // namespace tusk::io
