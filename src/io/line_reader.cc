#include "io/line_reader.h"

#include "common/text.h"
#include "io/columnar/text.h"
#include "io/sequence_file/format.h"

namespace tusk::io {
namespace {

constexpr size_t kNotFound = std::string_view::npos;
constexpr int64_t kFinished = INT64_MAX;
constexpr int64_t kOverrunBytes = 4 * kKiB;  // Read past the split's end, for its last line.
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// What a file that starts with `head` is, if it has records that are not lines; otherwise empty.
std::string_view BinaryFormatOf(std::string_view head) {
  if (head.starts_with(kSequenceMagic)) return "a SequenceFile";
  // Hive's text parts its fields with the byte 1, so Avro's magic alone is not enough.
  if (head.starts_with("Obj\x01") && head.find("avro.") != kNotFound) return "Avro";
  if (IsColumnar(head.substr(0, kKiB))) return head.starts_with("ORC") ? "ORC" : "Parquet";
  return "";
}

}  // namespace

LineReader::LineReader(fs::Reader& file, int64_t start, int64_t length, LineReaderOptions options)
    : file_(file), options_(std::move(options)), end_(start + length) {
  status_ =
      start == 0 && !options_.follows_another_split ? CheckEncoding() : SkipToFirstLine(start);
  if (!status_.ok()) last_delimiter_ = kFinished;
}

absl::Status LineReader::CheckEncoding() {
  RETURN_IF_ERROR(file_.Seek(0));
  while (filled_ < kByteOrderMark.size() && !at_end_of_file_) RETURN_IF_ERROR(ReadMore());
  const std::string_view head(buffer_.data(), filled_);
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
    return Error(
        ErrorKind::kInvalidArgument,
        "the file is UTF-16 text; convert it to UTF-8, as `iconv -f UTF-16 -t UTF-8` does");
  }
  if (const std::string_view format = BinaryFormatOf(head);
      !format.empty() && options_.delimiter.empty()) {
    return Error(ErrorKind::kInvalidArgument,
                 "the file is {}, not text; use a job whose Input reads that, or convert it with "
                 "`tusk fs -text`",
                 format);
  }
  return absl::OkStatus();
}

absl::Status LineReader::SkipToFirstLine(int64_t start) {
  ASSIGN_OR_RETURN(buffer_offset_, FindUnstraddledOffset(start));
  RETURN_IF_ERROR(file_.Seek(buffer_offset_));
  std::string_view skipped;
  while (last_delimiter_ < start && TakeLine(skipped)) {
  }
  return status_;
}

// The nearest offset at or before `offset` that no occurrence of the delimiter lies across. From
// there on, delimiters match just as they do from the start of the file. A delimiter that overlaps
// itself, as "aa" does in "aaa", can make that a long way back.
absl::StatusOr<int64_t> LineReader::FindUnstraddledOffset(int64_t offset) {
  const std::string& delimiter = options_.delimiter;
  const int64_t reach = std::ssize(delimiter) - 1;
  std::string window;
  int64_t window_offset = offset;
  while (reach > 0 && offset > 0) {
    const int64_t from = std::max<int64_t>(0, offset - reach);
    if (from < window_offset) {
      window_offset = std::max<int64_t>(0, from - static_cast<int64_t>(options_.read_bytes));
      window.resize(offset + reach - window_offset);
      RETURN_IF_ERROR(file_.Seek(window_offset));
      ASSIGN_OR_RETURN(const size_t got, file_.Read(window));
      window.resize(got);
    }
    const size_t found = std::string_view(window)
                             .substr(from - window_offset, offset + reach - from)
                             .find(delimiter);
    if (found == kNotFound) break;
    offset = from + static_cast<int64_t>(found);
  }
  return offset;
}

bool LineReader::TakeLine(std::string_view& line) {
  const size_t longest_delimiter = std::max<size_t>(options_.delimiter.size(), 2);
  Match match = FindDelimiter(next_);
  while (match.start == kNotFound && !at_end_of_file_ && status_.ok()) {
    const size_t searched = filled_ - next_ - std::min(filled_ - next_, longest_delimiter);
    status_ = ReadMore();
    match = FindDelimiter(next_ + searched);
  }
  const bool is_last = match.start == kNotFound;
  line = std::string_view(buffer_.data(), is_last ? filled_ : match.start).substr(next_);
  // The first line always comes this way, since no stretch is known to be plain before it.
  if (buffer_offset_ == 0 && next_ == 0 && line.starts_with(kByteOrderMark)) {
    line.remove_prefix(kByteOrderMark.size());
  }
  if (is_last || !status_.ok()) {
    last_delimiter_ = kFinished;
    return status_.ok() && !line.empty();
  }
  next_ = match.start + match.size;
  last_delimiter_ =
      buffer_offset_ + static_cast<int64_t>(options_.delimiter.empty() ? next_ - 1 : match.start);
  return true;
}

LineReader::Match LineReader::FindDelimiter(size_t from) {
  const std::string_view text(buffer_.data(), filled_);
  if (!options_.delimiter.empty()) {
    return {.start = text.find(options_.delimiter, from), .size = options_.delimiter.size()};
  }
  // Each byte is searched once for CR, and once for LF.
  if (plain_end_ <= from) plain_end_ = std::min(text.find('\r', from), filled_);
  if (const size_t lf = text.substr(0, plain_end_).find('\n', from); lf != kNotFound) {
    return {.start = lf, .size = 1};
  }
  const size_t after_cr = plain_end_ + 1;
  if (after_cr < filled_) return {.start = plain_end_, .size = text[after_cr] == '\n' ? 2U : 1U};
  if (after_cr == filled_ && at_end_of_file_) return {.start = plain_end_, .size = 1};
  return {};
}

// Moves the unfinished line to the front, and reads more behind it.
absl::Status LineReader::ReadMore() {
  if (next_ > 0) std::copy(buffer_.data() + next_, buffer_.data() + filled_, buffer_.data());
  buffer_offset_ += static_cast<int64_t>(next_);
  filled_ -= next_;
  next_ = plain_end_ = 0;
  if (filled_ > options_.max_line_bytes) {
    return Error(ErrorKind::kInvalidArgument,
                 "the line at byte {} is longer than the limit of {}; check the record delimiter, "
                 "or give the task more memory",
                 buffer_offset_, FormatBytes(static_cast<int64_t>(options_.max_line_bytes)));
  }
  const int64_t to_split_end = end_ - buffer_offset_ - static_cast<int64_t>(filled_);
  const size_t wanted =
      std::min(options_.read_bytes,
               std::max<size_t>(std::max<int64_t>(to_split_end, 0), filled_) + kOverrunBytes);
  if (buffer_.size() < filled_ + wanted) buffer_.resize(filled_ + wanted);
  ASSIGN_OR_RETURN(const size_t got, file_.Read({buffer_.data() + filled_, wanted}));
  filled_ += got;
  at_end_of_file_ = got < wanted;
  if (options_.split_end != nullptr) EndAt(*options_.split_end);
  return absl::OkStatus();
}

}  // namespace tusk::io
