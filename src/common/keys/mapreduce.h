// Keys of MapReduce jobs and the shuffle service.
#pragma once

#include "common/config/key.h"

namespace tusk::keys {

inline const TextKey kFramework({
    .name = "mapreduce.framework.name",
    .default_value = "local",
    .description = "Where jobs run: `yarn` on the cluster, `local` in the submitting process.",
});
inline const TextKey kJobName({
    .name = "mapreduce.job.name",
    .default_value = "",
    .description = "What lists call a job. By default, its program's name.",
});
inline const IntKey kGeneratedMaps({
    .name = "mapreduce.job.maps",
    .default_value = "0",
    .description = "The number of maps of a job that generates its input. 0 is one for each core.",
    .max = 500'000,
});
inline const TextKey kJobQueue({
    .name = "mapreduce.job.queuename",
    .default_value = "default",
    .description = "The queue that a job is submitted to.",
});
inline const IntKey kReduces({
    .name = "mapreduce.job.reduces",
    .default_value = "1",
    .description = "The number of reduces. If set, it overrides the job's own choice.",
    .max = 99'999,
});
inline const IntKey kMapMemoryMb({
    .name = "mapreduce.map.memory.mb",
    .default_value = "-1",
    .description = "A map's memory. -1 is 1024, or less if that lets a map run on every core.",
    .min = -1,
    .max = 1 << 30,
});
inline const IntKey kReduceMemoryMb({
    .name = "mapreduce.reduce.memory.mb",
    .default_value = "-1",
    .description = "A reduce's memory. -1 is chosen as for a map.",
    .min = -1,
    .max = 1 << 30,
});
inline const IntKey kMapVcores({
    .name = "mapreduce.map.cpu.vcores",
    .default_value = "1",
    .description = "A map's vcores.",
    .min = 1,
    .max = 1 << 16,
});
inline const IntKey kReduceVcores({
    .name = "mapreduce.reduce.cpu.vcores",
    .default_value = "1",
    .description = "A reduce's vcores.",
    .min = 1,
    .max = 1 << 16,
});
inline const IntKey kMasterMemoryMb({
    .name = "yarn.app.mapreduce.am.resource.mb",
    .default_value = "256",
    .description = "The memory of a job's master.",
    .min = 32,
    .max = 1 << 30,
});
inline const IntKey kMapMaxAttempts({
    .name = "mapreduce.map.maxattempts",
    .default_value = "4",
    .description = "How many attempts of one map may fail before the job does.",
    .min = 1,
    .max = 1000,
});
inline const IntKey kReduceMaxAttempts({
    .name = "mapreduce.reduce.maxattempts",
    .default_value = "4",
    .description = "How many attempts of one reduce may fail before the job does.",
    .min = 1,
    .max = 1000,
});
inline const IntKey kSortMb({
    .name = "mapreduce.task.io.sort.mb",
    .default_value = "2047",
    .description = "The most memory that a task sorts or merges in.",
    .min = 1,
    .max = 2047,
});
inline const IntKey kSortPercent({
    .name = "tusk.task.sort.percent",
    .default_value = "50",
    .description =
        "The most of a task's memory that it sorts or merges in. For Streaming it is 25.",
    .min = 1,
    .max = 80,
});
inline const IntKey kMergeFactor({
    .name = "mapreduce.task.io.sort.factor",
    .default_value = "1000",
    .description = "The most sorted runs that a reduce merges at once.",
    .min = 2,
});
inline const SizeKey kMinSplitSize({
    .name = "mapreduce.input.fileinputformat.split.minsize",
    .default_value = "1",
    .description = "The least input for one map, unless its file is smaller.",
});
inline const SizeKey kMaxSplitSize({
    .name = "mapreduce.input.fileinputformat.split.maxsize",
    .default_value = "9223372036854775807",
    .description = "The most input for one map. The file's block size limits it too.",
    .min = 1,
});
inline const BoolKey kCombineInputFiles({
    .name = "tusk.input.combine.files",
    .default_value = "false",
    .description = "Whether one map may read many small files.",
});
inline const BoolKey kRecursiveInput({
    .name = "mapreduce.input.fileinputformat.input.dir.recursive",
    .default_value = "false",
    .description = "Whether an input folder's subfolders are read too.",
});
inline const BoolKey kIgnoreInputSubfolders({
    .name = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs",
    .default_value = "false",
    .description = "Whether subfolders that are not read are skipped, instead of being an error.",
});
inline const RawKey kRecordDelimiter({
    .name = "textinputformat.record.delimiter",
    .default_value = "",
    .description = "What ends a record of text input. By default, LF, CR or CRLF.",
});
inline const RawKey kOutputSeparator({
    .name = "mapreduce.output.textoutputformat.separator",
    .default_value = "\t",
    .description = "What stands between a key and its value in text output.",
});
inline const BoolKey kLazyOutput({
    .name = "tusk.output.lazy",
    .default_value = "false",
    .description = "Whether a task that emits nothing leaves its `part` file out.",
});
inline const IntKey kMaxOpenOutputs({
    .name = "tusk.output.max.open",
    .default_value = "256",
    .description = "How many named outputs one task may have open at once.",
    .min = 1,
});
inline const BoolKey kCompressOutput({
    .name = "mapreduce.output.fileoutputformat.compress",
    .default_value = "false",
    .description = "Whether a job's output files are compressed.",
});
inline const TextKey kOutputCodec({
    .name = "mapreduce.output.fileoutputformat.compress.codec",
    .default_value = "org.apache.hadoop.io.compress.DefaultCodec",
    .description = "The codec of compressed output: its class name, or a short one such as `gzip`.",
});
inline const BoolKey kCompressMapOutput({
    .name = "mapreduce.map.output.compress",
    .default_value = "false",
    .description = "Whether map output is compressed, on disk and on its way to the reduces.",
});
inline const TextKey kMapOutputCodec({
    .name = "mapreduce.map.output.compress.codec",
    .default_value = "org.apache.hadoop.io.compress.Lz4Codec",
    .description = "The codec of compressed map output.",
});
inline const IntKey kShufflePort({
    .name = "mapreduce.shuffle.port",
    .default_value = "13562",
    .description = "Where a NodeManager serves map output. 0 is any free port.",
    .max = 65535,
});

}  // namespace tusk::keys
