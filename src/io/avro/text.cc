#include "io/avro/text.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "common/log.h"
#include "io/avro/encoding.h"
#include "io/avro/reader.h"
#include "io/datum.h"

namespace tusk::io {
namespace {

using Sink = std::function<absl::Status(std::string_view)>;

constexpr size_t kPieceBytes = 64 * kKiB;
constexpr char32_t kReplacement = 0xFFFD;

// Takes a character of UTF-8. As in Java, what is malformed becomes U+FFFD.
char32_t TakeCharacter(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xC2 || lead > 0xF4) return kReplacement;
  const int size = std::countl_one(lead);
  char32_t code = lead & (0x7F >> size);
  // The second byte's range rules out overlong forms, and codes past U+10FFFF.
  int least = lead == 0xE0 ? 0xA0 : (lead == 0xF0 ? 0x90 : 0x80);
  int most = lead == 0xF4 ? 0x8F : 0xBF;
  for (int i = 1; i < size; ++i, least = 0x80, most = 0xBF) {
    const int byte = text.empty() ? 0 : static_cast<uint8_t>(text[0]);
    if (byte < least || byte > most) return kReplacement;
    code = code << 6 | (byte & 0x3F);
    text.remove_prefix(1);
  }
  return code >= 0xD800 && code <= 0xDFFF ? kReplacement : code;
}

// Escapes as Jackson does: control characters, and the halves of a surrogate pair.
void AppendCharacter(std::string& out, uint32_t code) {
  constexpr std::string_view kEscaped = "\"\\\b\t\n\f\r";
  constexpr std::string_view kLetters = "\"\\btnfr";
  if (code < 0x20 || code == '"' || code == '\\') {
    const size_t at = kEscaped.find(static_cast<char>(code));
    out += at < kEscaped.size() ? std::string{'\\', kLetters[at]} : fmt::format("\\u{:04X}", code);
  } else if (code < 0x80) {
    out += static_cast<char>(code);
  } else if (code < 0x800) {
    out += {static_cast<char>(0xC0 | code >> 6), static_cast<char>(0x80 | (code & 0x3F))};
  } else if (code < 0x10000) {
    out += {static_cast<char>(0xE0 | code >> 12), static_cast<char>(0x80 | (code >> 6 & 0x3F)),
            static_cast<char>(0x80 | (code & 0x3F))};
  } else {
    code -= 0x10000;
    out += fmt::format("\\u{:04X}\\u{:04X}", 0xD800 + (code >> 10), 0xDC00 + (code & 0x3FF));
  }
}

// The double that prints with the digits that Java gives `value`: the fewest, but at least two.
double WithDigitsOf(float value) {
  if (!std::isfinite(value)) return value;
  constexpr auto kFormat = std::chars_format::scientific;
  Scratch text;
  char* end = std::to_chars(text.begin(), text.end(), value, kFormat).ptr;
  if (std::find(text.data(), end, '.') == end) {
    end = std::to_chars(text.begin(), text.end(), value, kFormat, 1).ptr;
  }
  double widened = 0;
  std::from_chars(text.data(), end, widened);
  return widened;
}

template <typename T>
T TakeNumber(AvroCursor& in) {
  T value;
  std::memcpy(&value, in.Fixed(sizeof(T)).data(), sizeof(T));
  return value;
}

std::string BranchName(avro_schema_t schema) {
  const char* space = is_avro_named_type(schema) ? avro_schema_namespace(schema) : nullptr;
  const char* name = avro_schema_type_name(schema);
  return space == nullptr || *space == '\0' ? name : fmt::format("{}.{}", space, name);
}

struct Entry {
  std::string_view key;
  std::string_view value;  // Encoded.
  uint32_t bucket = 0;
};

// Takes a map's entries, in the order of the java.util.HashMap that Hadoop reads them into.
std::vector<Entry> TakeEntries(avro_schema_t values, AvroCursor& in) {
  std::vector<Entry> entries;
  absl::flat_hash_map<std::string_view, size_t> places;
  int64_t left = in.ItemCount();
  size_t buckets = std::bit_ceil(static_cast<size_t>(left));
  for (; left > 0; left = left > 1 ? left - 1 : in.ItemCount()) {
    const std::string_view key = in.Bytes();
    const auto [place, is_new] = places.try_emplace(key, entries.size());
    if (is_new) entries.push_back({.key = key});
    entries[place->second].value = in.Value(values);
  }
  while (entries.size() > buckets * 3 / 4) buckets *= 2;
  for (Entry& entry : entries) {
    uint32_t hash = 0;
    for (const char byte : entry.key) hash = 31 * hash + static_cast<int8_t>(byte);
    entry.bucket = (hash ^ hash >> 16) & (buckets - 1);
  }
  std::ranges::stable_sort(entries, {}, &Entry::bucket);
  return entries;
}

// Prints records that have been checked against their schema. The C library's own JSON differs from
// Java's in spacing, numbers, escapes and order.
class JsonPrinter {
 public:
  explicit JsonPrinter(const Sink& sink) : sink_(sink) {}

  void Line(avro_schema_t schema, std::string_view record) {
    AvroCursor in(record);
    Value(schema, in);
    out_ += '\n';
  }

  void Flush() {
    if (status_.ok() && !out_.empty()) status_ = sink_(out_);
    out_.clear();
  }

  const absl::Status& status() const { return status_; }

 private:
  void Value(avro_schema_t schema, AvroCursor& in) {
    if (out_.size() >= kPieceBytes) Flush();
    schema = Definition(schema);
    switch (avro_typeof(schema)) {
      case AVRO_NULL:
      case AVRO_LINK:
        out_ += "null";
        return;
      case AVRO_BOOLEAN:
        out_ += in.Fixed(1)[0] != 0 ? "true" : "false";
        return;
      case AVRO_INT32:
      case AVRO_INT64:
        out_ += Datum<int64_t>::Text(in.Long(), scratch_);
        return;
      case AVRO_FLOAT:
        return Real(WithDigitsOf(TakeNumber<float>(in)));
      case AVRO_DOUBLE:
        return Real(TakeNumber<double>(in));
      case AVRO_STRING:
        return String(in.Bytes());
      case AVRO_BYTES:
        return Latin1(in.Bytes());
      case AVRO_FIXED:
        return Latin1(in.Fixed(avro_schema_fixed_size(schema)));
      case AVRO_ENUM:
        return String(avro_schema_enum_get(schema, static_cast<int>(in.Long())));
      case AVRO_UNION:
        return Branch(Definition(avro_schema_union_branch(schema, static_cast<int>(in.Long()))),
                      in);
      case AVRO_RECORD:
        return Record(schema, in);
      case AVRO_ARRAY:
        return Array(avro_schema_array_items(schema), in);
      case AVRO_MAP:
        return Map(avro_schema_map_values(schema), in);
    }
  }

  void Real(double value) {
    const std::string_view text = Datum<double>::Text(value, scratch_);
    if (!std::isfinite(value)) return String(text);
    out_ += text;
  }

  void String(std::string_view text) {
    out_ += '"';
    while (!text.empty()) AppendCharacter(out_, TakeCharacter(text));
    out_ += '"';
  }

  void Latin1(std::string_view bytes) {
    out_ += '"';
    for (const char byte : bytes) AppendCharacter(out_, static_cast<uint8_t>(byte));
    out_ += '"';
  }

  void Member(std::string_view key, avro_schema_t schema, AvroCursor& in) {
    String(key);
    out_ += ':';
    Value(schema, in);
  }

  void Branch(avro_schema_t branch, AvroCursor& in) {
    if (is_avro_null(branch)) return Value(branch, in);
    out_ += '{';
    Member(BranchName(branch), branch, in);
    out_ += '}';
  }

  void Record(avro_schema_t schema, AvroCursor& in) {
    out_ += '{';
    for (int i = 0, fields = static_cast<int>(avro_schema_record_size(schema)); i < fields; ++i) {
      if (i > 0) out_ += ',';
      Member(avro_schema_record_field_name(schema, i),
             avro_schema_record_field_get_by_index(schema, i), in);
    }
    out_ += '}';
  }

  void Array(avro_schema_t items, AvroCursor& in) {
    out_ += '[';
    std::string_view separator;
    for (int64_t left = in.ItemCount(); left > 0; left = left > 1 ? left - 1 : in.ItemCount()) {
      out_ += std::exchange(separator, ",");
      Value(items, in);
    }
    out_ += ']';
  }

  void Map(avro_schema_t values, AvroCursor& in) {
    out_ += '{';
    std::string_view separator;
    for (const Entry& entry : TakeEntries(values, in)) {
      out_ += std::exchange(separator, ",");
      AvroCursor value(entry.value);
      Member(entry.key, values, value);
    }
    out_ += '}';
  }

  const Sink& sink_;
  std::string out_;
  Scratch scratch_{};
  absl::Status status_;
};

}  // namespace

bool IsAvro(std::string_view start) { return start.starts_with(kAvroMagic); }

void AppendAvroJson(const AvroSchema& schema, std::string_view record, std::string& out) {
  const Sink sink = [&](std::string_view piece) {
    out += piece;
    return absl::OkStatus();
  };
  JsonPrinter printer(sink);
  printer.Line(schema.get(), record);
  printer.Flush();
  out.pop_back();
}

absl::Status AvroToText(fs::Reader& file, std::string name, const Sink& sink,
                        const AvroReaderOptions& options) {
  ASSIGN_OR_RETURN(const std::unique_ptr<AvroReader> reader,
                   AvroReader::Open(file, std::move(name), options));
  JsonPrinter printer(sink);
  while (printer.status().ok() && reader->Next()) {
    printer.Line(reader->schema().get(), reader->encoded());
  }
  printer.Flush();
  RETURN_IF_ERROR(printer.status());
  if (!reader->warning().ok()) LogWarning("{}", reader->warning());
  return reader->status();
}

}  // namespace tusk::io
