#include "journal/log_server.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <optional>
#include <stop_token>
#include <thread>

#include "common/clock.h"

namespace tusk::journal {
namespace {

constexpr size_t kMaxTransfers = 16;
constexpr Duration kLongestSilence = 1min;

absl::Status Ended() {
  return Error(ErrorKind::kCancelled, "the transfer has ended or lost a piece; start it again");
}

}  // namespace

class LogServer::Transfer {
 public:
  struct Step {
    pb::LogPiece request;
    rpc::Reply<pb::LogPiece> reply;
  };

  Transfer(LogServer& server, Step first)
      : server_(server),
        step_(std::move(first)),
        thread_([this](const std::stop_token& stop) { Run(stop); }) {}

  void Offer(Step step) {
    const std::lock_guard lock(mutex_);
    if (has_ended_ || offered_ || step.request.number() != next_number_) return step.reply(Ended());
    ++next_number_;
    offered_ = std::move(step);
    wake_.notify_one();
  }

  bool has_ended() const { return has_ended_; }

 private:
  void Run(const std::stop_token& stop) {
    const absl::Status status = step_.request.has_write_snapshot() ? Receive(stop) : Send(stop);
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
    response_.set_is_last(true);
    status.ok() ? step_.reply(response_) : step_.reply(status);
    if (offered_) offered_->reply(Ended());
    response_ = {};
    step_.request = {};
  }

  absl::Status Send(const std::stop_token& stop) {
    size_t bytes = 0;
    const RecordSink sink = [&](std::string_view record) {
      response_.add_records(record.data(), record.size());
      bytes += record.size();
      if (bytes < admin::kPieceBytes) return absl::OkStatus();
      bytes = 0;
      return NextStep(stop);
    };
    if (step_.request.has_read_snapshot()) {
      return server_.log_.ReadSnapshot(step_.request.read_snapshot(), sink);
    }
    const pb::LogPiece::Range range = step_.request.read_records();
    return server_.log_.ReadFrom(range.first())->ReadThrough(range.last(), sink);
  }

  absl::Status Receive(const std::stop_token& stop) {
    const pb::LogPiece::NewSnapshot snapshot = step_.request.write_snapshot();
    RETURN_IF_ERROR(server_.log_.WriteSnapshot(snapshot.id(), [&](const RecordSink& sink) {
      while (true) {
        for (const std::string& record : step_.request.records()) RETURN_IF_ERROR(sink(record));
        if (step_.request.is_last()) return absl::OkStatus();
        RETURN_IF_ERROR(NextStep(stop));
      }
    }));
    server_.on_snapshot_(snapshot.id(), snapshot.built_from());
    return absl::OkStatus();
  }

  // Answers the request in hand, and waits for the next.
  absl::Status NextStep(const std::stop_token& stop) {
    step_.reply(response_);
    response_.Clear();
    std::unique_lock lock(mutex_);
    if (!wake_.wait_for(lock, stop, kLongestSilence, [this] { return offered_.has_value(); })) {
      return Ended();
    }
    step_ = *std::exchange(offered_, std::nullopt);
    return absl::OkStatus();
  }

  LogServer& server_;
  Step step_;  // This and the response are the thread's alone.
  pb::LogPiece response_;

  std::mutex mutex_;  // Guards all below.
  std::condition_variable_any wake_;
  std::optional<Step> offered_;
  int64_t next_number_ = 1;
  std::atomic<bool> has_ended_ = false;

  std::jthread thread_;
};

LogServer::LogServer(Log& log, Epoch epoch, OnSnapshot on_snapshot)
    : log_(log), epoch_(epoch), on_snapshot_(std::move(on_snapshot)) {}

LogServer::~LogServer() = default;

void LogServer::Serve(pb::LogPiece request, const rpc::Reply<pb::LogPiece>& reply) {
  const std::lock_guard lock(mutex_);
  std::erase_if(transfers_, [](const auto& transfer) { return transfer.second->has_ended(); });
  const uint64_t id = request.transfer();
  if (const auto known = transfers_.find(id); known != transfers_.end()) {
    return known->second->Offer({std::move(request), reply});
  }
  if (const absl::Status refusal = CheckNewTransfer(request); !refusal.ok()) return reply(refusal);
  transfers_[id] = std::make_unique<Transfer>(*this, Transfer::Step{std::move(request), reply});
}

absl::Status LogServer::CheckNewTransfer(const pb::LogPiece& request) const {
  if (request.number() != 0) return Ended();
  if (request.epoch() != epoch_) {
    return Error(ErrorKind::kCancelled, "the log's writer has restarted; start the transfer again");
  }
  const pb::LogPiece::NewSnapshot& snapshot = request.write_snapshot();
  if (request.subject_case() == pb::LogPiece::SUBJECT_NOT_SET ||
      std::max(request.read_records().last(), snapshot.id()) > log_.committed() ||
      (request.has_write_snapshot() &&
       (snapshot.built_from() < 0 || snapshot.built_from() >= snapshot.id()))) {
    return Error(ErrorKind::kInvalidArgument, "a transfer must name records from 1 to {}",
                 log_.committed());
  }
  if (transfers_.size() >= kMaxTransfers) {
    return Error(ErrorKind::kIo, "{} transfers of the log are under way; try again later",
                 kMaxTransfers);
  }
  return absl::OkStatus();
}

}  // namespace tusk::journal
