#include "journal/remote_log.h"

#include "common/system.h"

namespace tusk::journal {

class RemoteLog::RemoteReader : public Reader {
 public:
  RemoteReader(RemoteLog& log, TxId first) : log_(log), next_(first) {}

  absl::Status ReadThrough(TxId last, const RecordSink& sink) override {
    pb::LogPiece request = log_.FirstRequest();
    request.mutable_read_records()->set_first(next_);
    request.mutable_read_records()->set_last(last);
    return log_.Download(std::move(request), [&](std::string_view record) {
      RETURN_IF_ERROR(sink(record));
      ++next_;
      return absl::OkStatus();
    });
  }

 private:
  RemoteLog& log_;
  TxId next_;
};

std::unique_ptr<Reader> RemoteLog::ReadFrom(TxId first) {
  return std::make_unique<RemoteReader>(*this, first);
}

absl::StatusOr<std::vector<TxId>> RemoteLog::Snapshots() {
  return std::vector<TxId>(status_.snapshots().begin(), status_.snapshots().end());
}

absl::Status RemoteLog::ReadSnapshot(TxId id, const RecordSink& sink) {
  pb::LogPiece request = FirstRequest();
  request.set_read_snapshot(id);
  return Download(std::move(request), sink);
}

absl::Status RemoteLog::WriteSnapshot(TxId id, TxId built_from, const RecordSource& produce) {
  pb::LogPiece request = FirstRequest();
  request.mutable_write_snapshot()->set_id(id);
  request.mutable_write_snapshot()->set_built_from(built_from);
  size_t bytes = 0;
  const auto send = [&] {
    RETURN_IF_ERROR(client_.Call(admin::kTransfer, request).status());
    request.set_number(request.number() + 1);
    request.clear_records();
    bytes = 0;
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(produce([&](std::string_view record) {
    request.add_records(record.data(), record.size());
    bytes += record.size();
    return bytes < admin::kPieceBytes ? absl::OkStatus() : send();
  }));
  request.set_is_last(true);
  return send();
}

pb::LogPiece RemoteLog::FirstRequest() const {
  pb::LogPiece request;
  request.set_transfer(RandomSeed());
  request.set_epoch(status_.epoch());
  return request;
}

absl::Status RemoteLog::Download(pb::LogPiece request, const RecordSink& sink) {
  for (;; request.set_number(request.number() + 1)) {
    ASSIGN_OR_RETURN(const pb::LogPiece piece, client_.Call(admin::kTransfer, request));
    for (const std::string& record : piece.records()) RETURN_IF_ERROR(sink(record));
    if (piece.is_last()) return absl::OkStatus();
  }
}

}  // namespace tusk::journal
