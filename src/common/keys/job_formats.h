// Keys of the formats that jobs read and write, other than plain text.
#pragma once

#include "common/config/key.h"

namespace tusk::keys {

inline const RawKey kKeyValueSeparator({
    .name = "mapreduce.input.keyvaluelinerecordreader.key.value.separator",
    .default_value = "\t",
    .description = "What ends the key in a line of key-value input.",
});
inline const IntKey kLinesPerMap({
    .name = "mapreduce.input.lineinputformat.linespermap",
    .default_value = "1",
    .description = "The lines for each map of N-line input.",
    .min = 1,
});
inline const SizeKey kFixedRecordLength({
    .name = "fixedlengthinputformat.record.length",
    .default_value = "0",
    .description = "The bytes in a record of fixed-length input, which needs it set.",
});
inline const RawKey kCsvSeparator({
    .name = "tusk.csv.separator",
    .default_value = "",
    .description = "What divides CSV fields. By default, the comma, semicolon or tab that each "
                   "file's header has most of; without a header, the comma.",
});
inline const BoolKey kCsvHasHeader({
    .name = "tusk.csv.header",
    .default_value = "true",
    .description = "Whether each CSV file begins with the names of its columns.",
});
inline const TextKey kOutputCompressionType({
    .name = "mapreduce.output.fileoutputformat.compress.type",
    .default_value = "RECORD",
    .description =
        "What is compressed in a job's SequenceFiles, if its output is: RECORD or BLOCK.",
});
inline const TextKey kOutputKeyClass({
    .name = "mapreduce.job.output.key.class",
    .default_value = "",
    .description = "The class that a job's SequenceFiles name for a key type that has none of its "
                   "own, such as a tuple.",
});
inline const TextKey kOutputValueClass({
    .name = "mapreduce.job.output.value.class",
    .default_value = "",
    .description = "Likewise, for the value type.",
});
inline const TextKey kAvroOutputSchema({
    .name = "avro.schema.output.key",
    .default_value = "",
    .description = "The schema of a job's Avro output. By default it is made from the job's types.",
});
inline const TextKey kAvroOutputCodec({
    .name = "avro.output.codec",
    .default_value = "deflate",
    .description = "Avro's name for the codec of compressed Avro output. Unless it is set, the "
                   "output codec is used where Avro has it.",
});
inline const TextKey kParquetCodec({
    .name = "parquet.compression",
    .default_value = "snappy",
    .description = "The codec of a job's Parquet output: none, snappy, gzip, zstd, lz4 or brotli.",
});
inline const TextKey kOrcCodec({
    .name = "orc.compress",
    .default_value = "zlib",
    .description = "The codec of a job's ORC output: none, snappy, zlib, zstd or lz4.",
});
inline const ListKey kInputColumns({
    .name = "tusk.input.columns",
    .default_value = "",
    .description = "The columns that a job reads from Parquet or ORC, in order. By default, all.",
});
inline const ListKey kOutputColumns({
    .name = "tusk.output.columns",
    .default_value = "",
    .description = "The names of the columns of a job's Parquet, ORC or Avro output.",
});

}  // namespace tusk::keys
