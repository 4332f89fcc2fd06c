#include "mapreduce/task/split_reader.h"

namespace tusk::mapreduce {
namespace {

class CountingReader final : public fs::Reader {
 public:
  CountingReader(std::unique_ptr<fs::Reader> file, std::atomic<int64_t>& bytes, Context& context)
      : file_(std::move(file)), bytes_(bytes), context_(context) {}

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    return Counted(file_->Read(buffer));
  }
  absl::StatusOr<size_t> ReadAt(int64_t position, std::span<char> buffer) override {
    return Counted(file_->ReadAt(position, buffer));
  }
  absl::Status Seek(int64_t position) override { return file_->Seek(position); }
  int64_t position() const override { return file_->position(); }
  int64_t length() const override { return file_->length(); }

 private:
  absl::StatusOr<size_t> Counted(absl::StatusOr<size_t> count) {
    const auto bytes = static_cast<int64_t>(count.value_or(0));
    bytes_ += bytes;
    context_.counters().Add(counter::kBytesRead, bytes);
    context_.Progress();
    return count;
  }

  const std::unique_ptr<fs::Reader> file_;
  std::atomic<int64_t>& bytes_;
  Context& context_;
};

}  // namespace

const InputFile* SplitReader::Next() {
  context_.set_input(nullptr);
  file_.reset();
  if (next_ == split_.ranges_size()) return nullptr;
  const pb::FileRange& range = split_.ranges(next_++);
  InputFile& file = file_.emplace(InputFile{.configuration = context_.configuration(),
                                            .uri = range.uri(),
                                            .start = range.start(),
                                            .length = range.length(),
                                            .max_record_bytes = context_.max_record_bytes()});
  if (!range.uri().empty()) {
    file.location = OrThrow(context_.facts().file_systems.Resolve(range.uri()));
    reader_ = std::make_unique<CountingReader>(OrThrow(file.location.fs->Open(file.location.path)),
                                               done_, context_);
    file.reader = reader_.get();
  }
  context_.set_input(&file);
  return &file;
}

absl::Status SplitReader::Locate(const absl::Status& status) const {
  if (!file_ || file_->uri.empty()) return status;
  if (offset_) return WithContext(status, "at byte {} of {}", *offset_, file_->uri);
  if (MessageOf(status).find(file_->uri) != std::string_view::npos) return status;
  return WithContext(status, "{}", file_->uri);
}

}  // namespace tusk::mapreduce
