#include "io/sequence_file/sorter.h"

#include <algorithm>
#include <queue>
#include <random>

#include "io/sequence_file/writer.h"

namespace tusk::io {
namespace {

using Files = std::vector<fs::Location>;

struct Input {
  std::unique_ptr<fs::Reader> file;
  SequenceReader records;
};

absl::StatusOr<Input> OpenInput(const fs::Location& location, const SequenceReadOptions& options) {
  ASSIGN_OR_RETURN(std::unique_ptr<fs::Reader> file, location.fs->Open(location.path));
  ASSIGN_OR_RETURN(SequenceReader records, SequenceReader::Open(*file, location.path, options));
  return Input{std::move(file), std::move(records)};
}

// Makes sorted files, called runs, in a folder that the caller removes.
class Sorter {
 public:
  Sorter(fs::Location folder, SequenceHeader header, RawComparator compare,
         const SequenceSortOptions& options)
      : folder_(std::move(folder)),
        header_(std::move(header)),
        compare_(compare),
        options_(options) {}

  // Makes at least one.
  absl::StatusOr<Files> MakeRuns(const Files& inputs) {
    Files runs;
    for (const fs::Location& location : inputs) {
      ASSIGN_OR_RETURN(Input input, Open(location));
      while (true) {
        ASSIGN_OR_RETURN(const bool more, input.records.Next());
        if (!more) break;
        const size_t used = arena_.size() + entries_.size() * sizeof(Entry);
        if (std::cmp_greater(used, options_.memory_bytes)) RETURN_IF_ERROR(Spill(runs));
        const std::string_view key = input.records.key();
        const std::string_view value = input.records.value();
        entries_.push_back({arena_.size(), key.size(), value.size()});
        arena_.append(key).append(value);
      }
    }
    RETURN_IF_ERROR(Spill(runs));
    return runs;
  }

  // Merges neighbours, which keeps equal keys in order, until one run of its own is left.
  absl::StatusOr<fs::Location> MergeAll(Files runs) {
    while (runs.size() > 1 || !IsOwn(runs.front())) {
      Files merged;
      for (std::span<const fs::Location> rest = runs; !rest.empty();) {
        const auto group = rest.first(std::min(rest.size(), options_.merge_factor));
        rest = rest.subspan(group.size());
        RETURN_IF_ERROR(Merge(group, merged));
        for (const fs::Location& run : group) {
          if (IsOwn(run)) RETURN_IF_ERROR(run.fs->Delete(run.path, /*recursive=*/false));
        }
      }
      runs = std::move(merged);
    }
    return runs.front();
  }

 private:
  struct Entry {
    size_t offset;
    size_t key_size;
    size_t value_size;
  };

  bool IsOwn(const fs::Location& run) const { return run.path.starts_with(folder_.path); }
  std::string_view KeyOf(const Entry& entry) const {
    return {arena_.data() + entry.offset, entry.key_size};
  }

  absl::StatusOr<Input> Open(const fs::Location& location) const {
    ASSIGN_OR_RETURN(Input input, OpenInput(location, options_.read));
    const SequenceHeader& header = input.records.header();
    if (header.key_class != header_.key_class || header.value_class != header_.value_class) {
      return Error(ErrorKind::kInvalidArgument, "{} holds {} and {}, unlike the first input",
                   location.path, header.key_class, header.value_class);
    }
    return input;
  }

  absl::StatusOr<SequenceWriter> StartRun(Files& runs) {
    runs.push_back(folder_.Child(std::to_string(runs_started_++)));
    return SequenceWriter::Create(runs.back(),
                                  {.header = header_, .record_limit = options_.read.record_limit});
  }

  absl::Status Spill(Files& runs) {
    std::ranges::stable_sort(
        entries_, [&](const Entry& a, const Entry& b) { return compare_(KeyOf(a), KeyOf(b)) < 0; });
    ASSIGN_OR_RETURN(SequenceWriter writer, StartRun(runs));
    for (const Entry& entry : entries_) {
      const std::string_view key = KeyOf(entry);
      RETURN_IF_ERROR(writer.AppendRaw(key, {key.data() + key.size(), entry.value_size}));
    }
    entries_.clear();
    arena_.clear();
    return writer.Close();
  }

  absl::Status Merge(std::span<const fs::Location> group, Files& runs) {
    std::vector<Input> inputs;
    inputs.reserve(group.size());  // Moving a reader would spoil its views.
    const auto is_later = [&](size_t a, size_t b) {
      const int order = compare_(inputs[a].records.key(), inputs[b].records.key());
      return order != 0 ? order > 0 : a > b;
    };
    std::priority_queue<size_t, std::vector<size_t>, decltype(is_later)> heads(is_later);
    for (const fs::Location& location : group) {
      ASSIGN_OR_RETURN(Input input, Open(location));
      ASSIGN_OR_RETURN(const bool more, inputs.emplace_back(std::move(input)).records.Next());
      if (more) heads.push(inputs.size() - 1);
    }
    ASSIGN_OR_RETURN(SequenceWriter writer, StartRun(runs));
    for (std::string last_key; !heads.empty();) {
      const size_t least = heads.top();
      heads.pop();
      SequenceReader& records = inputs[least].records;
      last_key = records.key();
      RETURN_IF_ERROR(writer.AppendRaw(last_key, records.value()));
      ASSIGN_OR_RETURN(const bool more, records.Next());
      if (!more) continue;
      if (compare_(last_key, records.key()) > 0) {
        return Error(ErrorKind::kInvalidArgument,
                     "{} has a key out of order at offset {}; sort it first", group[least].path,
                     records.record_offset());
      }
      heads.push(least);
    }
    return writer.Close();
  }

  const fs::Location folder_;
  const SequenceHeader header_;
  const RawComparator compare_;
  const SequenceSortOptions options_;
  std::string arena_;
  std::vector<Entry> entries_;
  int64_t runs_started_ = 0;
};

absl::Status Combine(const Files& inputs, bool are_sorted, const fs::Location& output,
                     const SequenceSortOptions& options) {
  if (inputs.empty() || options.merge_factor < 2) {
    return Error(ErrorKind::kInvalidArgument, "give an input, and a merge factor of at least 2");
  }
  ASSIGN_OR_RETURN(const Input first, OpenInput(inputs.front(), options.read));
  ASSIGN_OR_RETURN(const RawComparator compare, ComparatorNamed(first.records.header().key_class));
  const std::string parent = output.path.substr(0, output.path.rfind('/'));
  const fs::Location folder{output.fs,
                            fmt::format("{}/_sort-{:08x}", parent, std::random_device()())};
  Sorter sorter(folder, first.records.header(), compare, options);
  const absl::Status status = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(Files runs, are_sorted ? inputs : sorter.MakeRuns(inputs));
    ASSIGN_OR_RETURN(const fs::Location whole, sorter.MergeAll(std::move(runs)));
    return output.fs->Rename(whole.path, output.path, /*overwrite=*/false);
  }();
  const absl::Status removed = folder.fs->Delete(folder.path, /*recursive=*/true);
  return status.ok() ? removed : status;
}

}  // namespace

absl::Status SortSequenceFiles(const Files& inputs, const fs::Location& output,
                               const SequenceSortOptions& options) {
  return WithContext(Combine(inputs, /*are_sorted=*/false, output, options), "cannot sort into {}",
                     output.path);
}

absl::Status MergeSequenceFiles(const Files& inputs, const fs::Location& output,
                                const SequenceSortOptions& options) {
  return WithContext(Combine(inputs, /*are_sorted=*/true, output, options), "cannot merge into {}",
                     output.path);
}

}  // namespace tusk::io
