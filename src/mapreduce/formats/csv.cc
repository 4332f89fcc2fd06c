#include "mapreduce/formats/csv.h"

#include <algorithm>

#include "common/keys/job_formats.h"
#include "mapreduce/api/failure.h"
#include "mapreduce/formats/packed_files.h"

namespace tusk {
namespace {

constexpr size_t kNone = std::string_view::npos;
// Excel reads, and some exports write, a first line such as "sep=;".
constexpr std::string_view kSeparatorHint = "sep=";

// Whichever of comma, semicolon and tab is commonest outside quotes.
char SeparatorOf(std::string_view header) {
  std::string found;
  for (bool is_quoted = false; const char c : header) {
    is_quoted ^= c == '"';
    if (!is_quoted && (c == ',' || c == ';' || c == '\t')) found += c;
  }
  return found.empty() ? ',' : std::ranges::max(std::string_view(",;\t"), {}, [&](char c) {
    return std::ranges::count(found, c);
  });
}

}  // namespace

std::string_view CsvRow::operator[](size_t column) const {
  if (column >= size()) ThrowInvalid("the row has {} fields, and no field {}", size(), column);
  return fields_[column];
}

std::string_view CsvRow::operator[](std::string_view name) const {
  const auto found = std::ranges::find(header_, name);
  if (found == header_.end()) {
    ThrowInvalid("there is no column '{}'; the header has [{}]", name, fmt::join(header_, "] ["));
  }
  if (size() != header_.size()) {
    ThrowInvalid("the row has {} fields, but the header has {}; check its quotes and {}", size(),
                 header_.size(), keys::kCsvSeparator.name());
  }
  return fields_[found - header_.begin()];
}

std::vector<int64_t> CsvInput::SplitPoints(const InputFile& file, int64_t split_bytes) {
  mapreduce::RefusePackedFile(file);
  std::vector<int64_t> points;
  if (file.length <= split_bytes || io::CodecOfPath(file.uri) != nullptr) return points;
  CsvInput records(file);
  // A split has the lines whose preceding line ends are in it.
  for (int64_t start = 0; start < file.length - split_bytes && records.Next();) {
    if (records.offset() > start + split_bytes) points.push_back(start = records.offset() - 1);
  }
  return points;
}

CsvInput::CsvInput(const InputFile& file) : file_(file) {
  Open(0, file.reader->length());
  ReadPreamble();
  Open(file.start, file.length);
}

void CsvInput::Open(int64_t start, int64_t length) {
  text_.reset();
  OrThrow(file_.reader->Seek(0));
  text_.emplace(
      file_.location, *file_.reader, start, length,
      io::LineReaderOptions{.max_line_bytes = static_cast<size_t>(file_.max_record_bytes)});
}

bool CsvInput::NextLine(std::string_view& line) {
  if (text_->lines().Next(line)) return true;
  OrThrow(text_->lines().status());
  return false;
}

void CsvInput::ReadPreamble() {
  std::string given = file_.configuration.Get(keys::kCsvSeparator);
  if (given == "\\t") given = "\t";
  if (given.size() > 1 || given.find_first_of("\"\r\n") != kNone) {
    ThrowInvalid("{} must be one byte, such as ; or \\t", keys::kCsvSeparator.name());
  }
  if (!given.empty()) separator_ = given[0];
  for (std::string_view line; NextLine(line);) {
    if (line.empty()) continue;
    offset_ = text_->lines().offset();
    if (text_->lines().lines() == 1 && line.size() == kSeparatorHint.size() + 1 &&
        line.starts_with(kSeparatorHint)) {
      given = separator_ = line.back();
      last_preamble_offset_ = offset_;
      continue;
    }
    if (!file_.configuration.Get(keys::kCsvHasHeader)) return;
    if (given.empty()) separator_ = SeparatorOf(line);
    Parse(line);
    row_.header_.assign(row_.fields_.begin(), row_.fields_.end());
    last_preamble_offset_ = text_->lines().offset();
    return;
  }
}

bool CsvInput::Next() {
  for (std::string_view line; NextLine(line);) {
    offset_ = text_->lines().offset();
    if (line.empty() || offset_ <= last_preamble_offset_) continue;
    Parse(line);
    return true;
  }
  return false;
}

void CsvInput::Parse(std::string_view line) {
  row_.fields_.clear();
  if (line.find('"') != kNone) return ParseQuoted(line);
  for (size_t end; (end = line.find(separator_)) != kNone; line.remove_prefix(end + 1)) {
    row_.fields_.push_back(line.substr(0, end));
  }
  row_.fields_.push_back(line);
}

// A quote is special only at a field's start, so `5" disk` is text.
void CsvInput::ParseQuoted(std::string_view line) {
  unquoted_.clear();
  ends_.clear();
  for (size_t end = 0; end != kNone; line.remove_prefix(end + 1)) {
    for (bool is_first = true; line.starts_with('"'); is_first = false) {
      if (!is_first) unquoted_ += '"';
      line.remove_prefix(1);
      while ((end = line.find('"')) == kNone) {
        unquoted_.append(line).push_back('\n');
        if (std::ssize(unquoted_) > file_.max_record_bytes || !NextLine(line)) {
          ThrowInvalid("the record at byte {} opens a quote and never closes it", offset_);
        }
      }
      unquoted_ += line.substr(0, end);
      line.remove_prefix(end + 1);
    }
    end = line.find(separator_);
    unquoted_ += line.substr(0, end);
    ends_.push_back(unquoted_.size());
  }
  for (size_t start = 0; const size_t end : ends_) {
    row_.fields_.emplace_back(unquoted_.data() + start, end - start);
    start = end;
  }
}

}  // namespace tusk
