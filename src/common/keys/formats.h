#pragma once

#include "common/config/key.h"

namespace tusk::keys {

inline const TextKey kSequenceCompressionType({
    .name = "io.seqfile.compression.type",
    .default_value = "RECORD",
    .description = "What a SequenceFile's writer compresses: NONE, RECORD (each value) or BLOCK "
                   "(many records together).",
});
inline const SizeKey kSequenceBlockSize({
    .name = "io.seqfile.compress.blocksize",
    .default_value = "1000000",
    .description = "The bytes of keys and values that are compressed together as a BLOCK.",
    .min = 1,
});
inline const SizeKey kSequenceRecordLimit({
    .name = "tusk.io.seqfile.record.limit",
    .default_value = "256m",
    .description = "The largest record, or compressed block's keys or values, that may be read "
                   "from or written to a SequenceFile.",
    .min = 1024,
    .max = 2'000'000'000,
});

}  // namespace tusk::keys
