// Keys of Streaming jobs.
#pragma once

#include "common/config/key.h"

namespace tusk::keys {

inline const RawKey kStreamMapper({
    .name = "stream.map.streamprocessor",
    .default_value = "",
    .description = "What `-mapper` sets.",
});
inline const RawKey kStreamCombiner({
    .name = "stream.combine.streamprocessor",
    .default_value = "",
    .description = "What `-combiner` sets.",
});
inline const RawKey kStreamReducer({
    .name = "stream.reduce.streamprocessor",
    .default_value = "",
    .description = "What `-reducer` sets.",
});
inline const RawKey kStreamEnvironment({
    .name = "stream.addenvironment",
    .default_value = "",
    .description = "What `-cmdenv` sets: NAME=VALUE words, which may be quoted.",
});
inline const TextKey kStreamInputFormat({
    .name = "mapred.input.format.class",
    .default_value = "TextInputFormat",
    .description = "What `-inputformat` sets.",
});
inline const TextKey kStreamOutputFormat({
    .name = "mapred.output.format.class",
    .default_value = "TextOutputFormat",
    .description = "What `-outputformat` sets.",
});
inline const TextKey kStreamPartitioner({
    .name = "mapred.partitioner.class",
    .default_value = "HashPartitioner",
    .description = "What `-partitioner` sets: `HashPartitioner` or `KeyFieldBasedPartitioner`.",
});
inline const TextKey kStreamComparator({
    .name = "mapreduce.job.output.key.comparator.class",
    .default_value = "",
    .description = "`KeyFieldBasedComparator` sorts a Streaming job's keys by their fields.",
});
inline const TextKey kPartitionerFields({
    .name = "mapreduce.partition.keypartitioner.options",
    .default_value = "",
    .description = "The fields that `KeyFieldBasedPartitioner` hashes, as in `-k1,2`.",
});
inline const IntKey kPartitionerFieldCount({
    .name = "num.key.fields.for.partition",
    .default_value = "0",
    .description = "If not 0, stands for `-k1,N` there.",
});
inline const TextKey kComparatorFields({
    .name = "mapreduce.partition.keycomparator.options",
    .default_value = "",
    .description = "The order of `KeyFieldBasedComparator`, as in `-k1,1 -k2,2nr`.",
});
inline const RawKey kKeyFieldSeparator({
    .name = "mapreduce.map.output.key.field.separator",
    .default_value = "\t",
    .description = "What divides a key into fields, for those two.",
});
inline const BoolKey kStreamIgnoresKey({
    .name = "stream.map.input.ignoreKey",
    .default_value = "false",
    .description = "Whether a mapper gets values alone. Unless it is set, that is so for text.",
});
inline const RawKey kStreamMapInputSeparator({
    .name = "stream.map.input.field.separator",
    .default_value = "\t",
    .description = "What stands between the key and the value that a mapper gets.",
});
inline const RawKey kStreamReduceInputSeparator({
    .name = "stream.reduce.input.field.separator",
    .default_value = "\t",
    .description = "Likewise, for a reducer or a combiner.",
});
inline const RawKey kStreamMapOutputSeparator({
    .name = "stream.map.output.field.separator",
    .default_value = "\t",
    .description = "What divides a mapper's lines into fields.",
});
inline const RawKey kStreamReduceOutputSeparator({
    .name = "stream.reduce.output.field.separator",
    .default_value = "\t",
    .description = "Likewise, for a reducer or a combiner.",
});
inline const IntKey kStreamMapKeyFields({
    .name = "stream.num.map.output.key.fields",
    .default_value = "1",
    .description = "How many fields of a mapper's or a combiner's line are its key.",
    .min = 1,
});
inline const IntKey kStreamReduceKeyFields({
    .name = "stream.num.reduce.output.key.fields",
    .default_value = "1",
    .description = "Likewise, for a reducer.",
    .min = 1,
});
inline const BoolKey kStreamExitCodeFails({
    .name = "stream.non.zero.exit.is.failure",
    .default_value = "true",
    .description = "Whether a script that exits with an error fails its task.",
});

}  // namespace tusk::keys
