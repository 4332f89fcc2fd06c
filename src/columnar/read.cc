#include <arrow/array.h>
#include <sys/resource.h>

#include <algorithm>
#include <numeric>

#include "columnar/cells.h"
#include "columnar/formats.h"
#include "columnar/parent_file.h"
#include "columnar/serve.h"

namespace tusk::io::columnar {
namespace {

// A batch with more text is sent in parts, to bound the parent's memory.
constexpr size_t kBatchTextBytes = 16 << 20;

// The indices of the fields that the rest of `request` names, or of all.
arrow::Result<std::vector<int>> ChooseFields(const arrow::Schema& schema, Unpacker& request) {
  const std::vector<std::string> names = schema.field_names();
  std::vector<int> fields(request.empty() ? names.size() : 0);
  std::iota(fields.begin(), fields.end(), 0);
  while (!request.empty()) {
    const std::string_view name = request.Text();
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      std::string known;
      for (const std::string& other : names) known += (known.empty() ? "" : ", ") + other;
      return arrow::Status::KeyError("no column \"", name, "\"; the file has: ", known);
    }
    fields.push_back(static_cast<int>(found - names.begin()));
  }
  return fields;
}

// Always inside the file, so that some split has even a group that the footer misplaces.
int64_t MiddleOf(const Group& group, int64_t file_length) {
  const auto inside = [&](int64_t value) { return std::clamp<int64_t>(value, 0, file_length - 1); };
  return inside(inside(group.offset) + inside(group.length) / 2);
}

// Sends the parent the chosen fields of groups.
class GroupSender {
 public:
  GroupSender(Channel parent, Source& source, const std::vector<int>& chosen)
      : parent_(parent), source_(source), fields_(chosen), builders_(chosen.size()) {
    std::ranges::sort(fields_);
    fields_.erase(std::unique(fields_.begin(), fields_.end()), fields_.end());
    for (const int field : chosen) {
      places_.push_back(
          static_cast<int>(std::ranges::lower_bound(fields_, field) - fields_.begin()));
    }
  }

  arrow::Status SendGroup(int group, int64_t expected_rows) {
    if (expected_rows == 0) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto batches, source_.ReadGroup(group, fields_));
    int64_t rows = 0;
    while (batches != nullptr) {
      ARROW_ASSIGN_OR_RAISE(const auto batch, batches->Next());
      if (batch == nullptr) break;
      ARROW_RETURN_NOT_OK(batch->Validate());
      if (batch->num_columns() != std::ssize(fields_)) {
        return arrow::Status::Invalid("it has other columns than the footer");
      }
      if (batch->num_rows() > 0) ARROW_RETURN_NOT_OK(SendRows(*batch, 0, batch->num_rows()));
      rows += batch->num_rows();
    }
    if (rows == expected_rows) return arrow::Status::OK();
    return arrow::Status::Invalid("it has ", rows, " rows, but the footer says ", expected_rows);
  }

 private:
  arrow::Status SendRows(const arrow::RecordBatch& batch, int64_t begin, int64_t end) {
    size_t text_bytes = 0;
    for (size_t i = 0; i < builders_.size(); ++i) {
      builders_[i].Clear();
      AddCells(*batch.column(places_[i]), begin, end, builders_[i]);
      text_bytes += builders_[i].text.size();
    }
    if (text_bytes > kBatchTextBytes && end - begin > 1) {
      const int64_t middle = std::midpoint(begin, end);
      ARROW_RETURN_NOT_OK(SendRows(batch, begin, middle));
      return SendRows(batch, middle, end);
    }
    if (text_bytes > kMaxRowBytes) {
      return arrow::Status::NotImplemented("a row has ", text_bytes, " bytes; the limit is ",
                                           kMaxRowBytes);
    }
    parent_.Send(Message::kBatch, message_.Clear().Batch(end - begin, builders_).bytes());
    return arrow::Status::OK();
  }

  const Channel parent_;
  Source& source_;
  std::vector<int> fields_;  // In the file's order, each once.
  std::vector<int> places_;  // Of each chosen field, in fields_.
  std::vector<ColumnBuilder> builders_;
  Packer message_;
};

void LimitMemory(rlim_t bytes) {
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, bytes);
  setrlimit(RLIMIT_DATA, &limit);
}

}  // namespace

arrow::Status ServeRead(Channel parent, Unpacker request) {
  const bool is_orc = request.Number<ColumnarFormat>() == ColumnarFormat::kOrc;
  const int64_t length = request.Number();
  const int64_t start = request.Number();
  const int64_t end = request.Number();
  LimitMemory(request.Number<rlim_t>());

  std::unique_ptr<Source> source;
  std::shared_ptr<arrow::Schema> schema;
  std::vector<Group> groups;
  const arrow::Status opened = Catching([&]() -> arrow::Status {
    ARROW_ASSIGN_OR_RAISE(source, (is_orc ? OpenOrc : OpenParquet)(ReadFromParent(parent, length)));
    groups = source->Groups();
    return source->Schema().Value(&schema);
  });
  if (!opened.ok()) {
    return opened.WithMessage("cannot read the footer that should end at offset ", length,
                              "; the file may be cut short: ", opened.message());
  }

  ARROW_ASSIGN_OR_RAISE(const std::vector<int> chosen, ChooseFields(*schema, request));
  std::vector<Column> columns;
  for (const int index : chosen) {
    const arrow::Field& field = *schema->field(index);
    columns.push_back({field.name(), ColumnTypeOf(*field.type()), field.nullable()});
  }
  parent.Send(Message::kColumns, Packer().Columns(columns).bytes());

  GroupSender sender(parent, *source, chosen);
  for (int i = 0; i < std::ssize(groups); ++i) {
    const int64_t middle = MiddleOf(groups[i], length);
    if (middle < start || middle >= end) continue;
    const arrow::Status sent = Catching([&] { return sender.SendGroup(i, groups[i].rows); });
    if (!sent.ok()) {
      return sent.WithMessage("cannot read the ", is_orc ? "stripe" : "row group", " at offset ",
                              groups[i].offset, ": ", sent.message());
    }
  }
  return arrow::Status::OK();
}

}  // namespace tusk::io::columnar
