// Reads and writes local files with Tusk's library, as FormatsClient.java does with Hadoop's. Input
// and output are rows of tab-separated fields, each in hex. KEY and VALUE are class names.
//
//   Arguments                                         Input          Output
//   write-stream PATH                                 bytes
//   read-stream PATH                                                 bytes
//   write-sequence PATH KEY VALUE TYPE CODEC [K V]... key, value
//   read-sequence PATH                                               the header; then key, value
//   sync PATH                                         offset         next sync point, key after it
//   write-map PATH KEY VALUE TYPE CODEC KIND          key, value
//   look-up PATH KIND                                 method, key    "found" or "absent", result
//   write-avro PATH CODEC SCHEMA                      record
//   read-avro PATH                                                   the codec; then each record
//   describe CLASS                                    value          its bytes anew, hash and text
//   compare CLASS                                     value, value   -1, 0 or 1
#include <iostream>

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>

#include "fs/file_util.h"
#include "io/avro/reader.h"
#include "io/avro/writer.h"
#include "io/codec/streams.h"
#include "io/map_file/map_file.h"
#include "io/writable/containers.h"

namespace tusk::io {
namespace {

using Row = std::vector<std::string>;

struct Request {
  Row args;           // After the verb.
  fs::Location file;  // The first of them, as a path.
  std::vector<Row> rows;
};

std::vector<Row> ReadRows() {
  std::vector<Row> rows;
  for (std::string line; std::getline(std::cin, line);) {
    Row& row = rows.emplace_back();
    for (const auto field : absl::StrSplit(line, '\t'))
      row.push_back(absl::HexStringToBytes(field));
  }
  return rows;
}

void Print(const std::vector<std::string_view>& row) {
  const char* separator = "";
  for (const std::string_view field : row) {
    std::cout << std::exchange(separator, "\t")
              << absl::BytesToHexString({field.data(), field.size()});
  }
  std::cout << '\n';
}

absl::Status WriteStream(const Request& request) {
  ASSIGN_OR_RETURN(auto file, request.file.fs->Create(request.file.path, {}));
  const auto writer = Compressing(*CodecOfPath(request.file.path), std::move(file));
  for (const Row& row : request.rows) RETURN_IF_ERROR(writer->Write(row[0]));
  return writer->Close();
}

absl::Status ReadStream(const Request& request) {
  ASSIGN_OR_RETURN(const auto file, request.file.fs->Open(request.file.path));
  return fs::ReadInPieces(*Decompressing(*CodecOfPath(request.file.path), *file),
                          [](std::string_view piece) {
                            Print({piece});
                            return absl::OkStatus();
                          });
}

const Row& CompressionNames() {
  static const Row names = {"NONE", "RECORD", "BLOCK"};
  return names;
}

absl::StatusOr<SequenceWriteOptions> WriteOptionsOf(const Row& args) {
  SequenceWriteOptions options{.header = {.key_class = args[1], .value_class = args[2]}};
  options.header.compression = static_cast<SequenceCompression>(
      std::ranges::find(CompressionNames(), args[3]) - CompressionNames().begin());
  if (args[3] != "NONE") {
    ASSIGN_OR_RETURN(options.header.codec, CodecNamed(args[4]));
  }
  return options;
}

absl::Status WriteSequence(const Request& request) {
  ASSIGN_OR_RETURN(SequenceWriteOptions options, WriteOptionsOf(request.args));
  for (size_t i = 5; i + 1 < request.args.size(); i += 2) {
    options.header.metadata[request.args[i]] = request.args[i + 1];
  }
  ASSIGN_OR_RETURN(auto writer, SequenceWriter::Create(request.file, options, {.overwrite = true}));
  for (const Row& row : request.rows) RETURN_IF_ERROR(writer.AppendRaw(row[0], row[1]));
  return writer.Close();
}

absl::Status ReadSequence(const Request& request) {
  ASSIGN_OR_RETURN(const auto file, request.file.fs->Open(request.file.path));
  ASSIGN_OR_RETURN(auto reader, SequenceReader::Open(*file, request.file.path));
  const SequenceHeader& header = reader.header();
  std::vector<std::string_view> fields = {
      header.key_class, header.value_class,
      CompressionNames()[static_cast<size_t>(header.compression)],
      header.codec == nullptr ? std::string_view("-") : header.codec->class_name()};
  for (const auto& [name, value] : header.metadata) fields.insert(fields.end(), {name, value});
  Print(fields);
  while (true) {
    ASSIGN_OR_RETURN(const bool more, reader.Next());
    if (!more) return absl::OkStatus();
    Print({reader.key(), reader.value()});
  }
}

absl::Status Sync(const Request& request) {
  ASSIGN_OR_RETURN(const auto file, request.file.fs->Open(request.file.path));
  ASSIGN_OR_RETURN(auto reader, SequenceReader::Open(*file, request.file.path));
  for (const Row& row : request.rows) {
    RETURN_IF_ERROR(reader.SeekToSync(std::stoll(row[0])));
    const std::string position = std::to_string(reader.position());
    ASSIGN_OR_RETURN(const bool more, reader.Next());
    Print({position, more ? reader.key() : ""});
  }
  return absl::OkStatus();
}

absl::Status WriteMap(const Request& request) {
  const std::string& kind = request.args[5];
  MapWriteOptions options;
  ASSIGN_OR_RETURN(options.data, WriteOptionsOf(request.args));
  options.data.block_bytes = 10'000;
  if (kind == "BloomMapFile") {
    ASSIGN_OR_RETURN(options.bloom, BloomFilter::Create(/*keys_per_row=*/500, 0.05F));
  }
  ASSIGN_OR_RETURN(auto writer, MapFileWriter::Create(request.file, options));
  for (const Row& row : request.rows) {
    if (kind == "ArrayFile") {
      RETURN_IF_ERROR(writer.AppendElement(row[1]));
    } else {
      RETURN_IF_ERROR(kind == "SetFile" ? writer.AppendMember(row[0])
                                        : writer.AppendRaw(row[0], row[1]));
    }
  }
  return writer.Close();
}

absl::StatusOr<MapFileReader::Found> Find(MapFileReader& reader, const std::string& kind,
                                          const std::string& method, const std::string& key) {
  if (method == "after") return reader.ClosestAfter(key);
  if (method == "before") return reader.ClosestBefore(key);
  if (method == "probably") return reader.MayContain(key) ? "" : MapFileReader::Found();
  if (kind == "ArrayFile") return reader.GetElement(LoadBigEndian<int64_t>(key.data()));
  return reader.Get(key);
}

absl::Status LookUp(const Request& request) {
  ASSIGN_OR_RETURN(auto reader, MapFileReader::Open(request.file));
  for (const Row& row : request.rows) {
    ASSIGN_OR_RETURN(const auto found, Find(reader, request.args[1], row[0], row[1]));
    Print({found ? "found" : "absent", found.value_or("")});
  }
  return absl::OkStatus();
}

absl::Status WriteAvro(const Request& request) {
  ASSIGN_OR_RETURN(const AvroSchema schema, AvroSchema::Parse(request.args[2]));
  ASSIGN_OR_RETURN(const auto file, request.file.fs->Create(request.file.path, {}));
  ASSIGN_OR_RETURN(const auto writer, AvroWriter::Create(*file, request.file.path, schema,
                                                         {.codec = request.args[1]}));
  for (const Row& row : request.rows) RETURN_IF_ERROR(writer->AppendEncoded(row[0]));
  return writer->Close();
}

absl::Status ReadAvro(const Request& request) {
  ASSIGN_OR_RETURN(const auto file, request.file.fs->Open(request.file.path));
  ASSIGN_OR_RETURN(const auto reader, AvroReader::Open(*file, request.file.path));
  Print({reader->metadata().at("avro.codec")});
  while (reader->Next()) {
    RETURN_IF_ERROR(reader->Decode().status());
    Print({reader->encoded()});
  }
  return reader->status();
}

// Reads a value and writes it again. A map is made anew from its entries.
template <Writable T>
absl::StatusOr<std::string> Rewrite(std::string_view bytes) {
  ASSIGN_OR_RETURN(const T value, Deserialize<T>(bytes));
  if constexpr (requires { value.entries(); }) {
    T map;
    for (const auto& [key, item] : value.entries()) RETURN_IF_ERROR(map.Put(key, item));
    return Serialize(map);
  } else {
    return Serialize(value);
  }
}

using Rewriters = std::map<std::string_view, absl::StatusOr<std::string> (*)(std::string_view)>;

template <Writable... Types>
Rewriters RewritersOf() {
  return {{Types::kClassName, Rewrite<Types>}...};
}

template <Writable T>
void AddSubclass(std::string_view class_name, Rewriters& rewriters) {
  RegisterWritable(DescribeWritable<T>(class_name));
  rewriters[class_name] = Rewrite<T>;
}

absl::Status Describe(const Request& request) {
  Rewriters rewriters =
      RewritersOf<NullWritable, BooleanWritable, ByteWritable, ShortWritable, IntWritable,
                  VIntWritable, LongWritable, VLongWritable, FloatWritable, DoubleWritable, Text,
                  Utf8, BytesWritable, Md5Hash, MapWritable, SortedMapWritable, ObjectWritable,
                  ArrayPrimitiveWritable, EnumSetWritable>();
  AddSubclass<ArrayWritable<Text>>("Samples$Texts", rewriters);
  AddSubclass<TwoDArrayWritable<IntWritable>>("Samples$Grid", rewriters);
  AddSubclass<GenericWritable<Text, IntWritable>>("Samples$Either", rewriters);
  ASSIGN_OR_RETURN(const WritableType* type, WritableNamed(request.args[0]));
  for (const Row& row : request.rows) {
    ASSIGN_OR_RETURN(const std::string bytes, rewriters.at(type->class_name)(row[0]));
    const AnyWritable value{.type = type, .bytes = row[0]};
    std::string text;
    value.AppendText(text);
    Print({bytes, std::to_string(static_cast<int32_t>(value.Hash())), text});
  }
  return absl::OkStatus();
}

absl::Status Compare(const Request& request) {
  ASSIGN_OR_RETURN(const RawComparator compare, ComparatorNamed(request.args[0]));
  for (const Row& row : request.rows) {
    Print({std::to_string(std::clamp(compare(row[0], row[1]), -1, 1))});
  }
  return absl::OkStatus();
}

absl::Status Run(const std::string& verb, const Row& args) {
  const std::map<std::string, absl::Status (*)(const Request&)> verbs = {
      {"write-stream", WriteStream},
      {"read-stream", ReadStream},
      {"write-sequence", WriteSequence},
      {"read-sequence", ReadSequence},
      {"sync", Sync},
      {"write-map", WriteMap},
      {"look-up", LookUp},
      {"write-avro", WriteAvro},
      {"read-avro", ReadAvro},
      {"describe", Describe},
      {"compare", Compare}};
  fs::FileSystems file_systems{Configuration()};
  ASSIGN_OR_RETURN(const fs::Location file, file_systems.Resolve(args[0]));
  return verbs.at(verb)({.args = args, .file = file, .rows = ReadRows()});
}

}  // namespace
}  // namespace tusk::io

int main(int argc, char** argv) {
  TUSK_CHECK(argc > 2);
  std::ios::sync_with_stdio(false);
  const absl::Status status = tusk::io::Run(argv[1], {argv + 2, argv + argc});
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
