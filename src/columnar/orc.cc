#include <arrow/adapters/orc/adapter.h>

#include "columnar/formats.h"

namespace tusk::io::columnar {
namespace {

namespace orc = arrow::adapters::orc;

class OrcSource final : public Source {
 public:
  explicit OrcSource(std::unique_ptr<orc::ORCFileReader> reader) : reader_(std::move(reader)) {}

  arrow::Result<std::shared_ptr<arrow::Schema>> Schema() override { return reader_->ReadSchema(); }

  std::vector<Group> Groups() override {
    std::vector<Group> groups(reader_->NumberOfStripes());
    for (int i = 0; i < std::ssize(groups); ++i) {
      const orc::StripeInformation stripe = reader_->GetStripeInformation(i);
      groups[i] = {.offset = stripe.offset, .length = stripe.length, .rows = stripe.num_rows};
    }
    return groups;
  }

  arrow::Result<std::shared_ptr<arrow::RecordBatchReader>> ReadGroup(
      int group, const std::vector<int>& fields) override {
    ARROW_RETURN_NOT_OK(reader_->Seek(reader_->GetStripeInformation(group).first_row_id));
    return reader_->NextStripeReader(kBatchRows, fields);
  }

 private:
  const std::unique_ptr<orc::ORCFileReader> reader_;
};

class OrcSink final : public Sink {
 public:
  explicit OrcSink(std::unique_ptr<orc::ORCFileWriter> writer) : writer_(std::move(writer)) {}

  arrow::Status Write(const arrow::RecordBatch& batch) override { return writer_->Write(batch); }
  arrow::Status Close() override { return writer_->Close(); }

 private:
  const std::unique_ptr<orc::ORCFileWriter> writer_;
};

}  // namespace

arrow::Result<std::unique_ptr<Source>> OpenOrc(const InputFile& file) {
  ARROW_ASSIGN_OR_RAISE(auto reader, orc::ORCFileReader::Open(file, arrow::default_memory_pool()));
  return std::make_unique<OrcSource>(std::move(reader));
}

arrow::Result<std::unique_ptr<Sink>> CreateOrc(const OutputFile& file, const SinkOptions& options) {
  const orc::WriteOptions settings = {.stripe_size = options.group_bytes,
                                      .compression = options.codec};
  ARROW_ASSIGN_OR_RAISE(auto writer, orc::ORCFileWriter::Open(file.get(), settings));
  // The writer learns the schema from its first batch, and a file may have no rows.
  ARROW_ASSIGN_OR_RAISE(const auto empty, arrow::RecordBatch::MakeEmpty(options.schema));
  ARROW_RETURN_NOT_OK(writer->Write(*empty));
  return std::make_unique<OrcSink>(std::move(writer));
}

}  // namespace tusk::io::columnar
