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
inline const SizeKey kAvroBlockLimit({
    .name = "tusk.io.avro.block.limit",
    .default_value = "128m",
    .description =
        "The largest header or block, and so record, that may be read from an Avro file.",
    .min = 1024,
    .max = 2'000'000'000,
});
inline const BoolKey kSalvage({
    .name = "tusk.io.salvage",
    .default_value = "false",
    .description = "Whether a SequenceFile or Avro file that is cut short gives its whole records "
                   "and a warning, rather than an error. Other damage is always an error.",
});
inline const IntKey kMapIndexInterval({
    .name = "io.map.index.interval",
    .default_value = "128",
    .description = "The records of a MapFile for each entry of its index.",
    .min = 1,
    .max = INT32_MAX,
});
inline const IntKey kBloomKeys({
    .name = "io.mapfile.bloom.size",
    .default_value = "1048576",
    .description = "The keys in each row of a BloomMapFile's filter, which grows a row at a time.",
    .min = 1,
    .max = INT32_MAX,
});
inline const RealKey kBloomErrorRate({
    .name = "io.mapfile.bloom.error.rate",
    .default_value = "0.005",
    .description = "How often a full row of a BloomMapFile's filter claims a key that it lacks.",
    .max = 1,
});

}  // namespace tusk::keys
