#include "common/rpc/grpc_client.h"

#include <arpa/inet.h>

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include <absl/container/flat_hash_set.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/security/credentials.h>

#include "common/rpc/grpc_wire.h"
#include "common/text.h"

namespace tusk::rpc {
namespace {

// A queue's tag.
struct PendingCall {
  grpc::ClientContext context;
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader;
  grpc::ByteBuffer response;
  grpc::Status status;
  std::function<void(std::unique_ptr<PendingCall>)> finish;
};

// One queue and thread serve every client, for the life of the process.
grpc::CompletionQueue& SharedQueue() {
  static grpc::CompletionQueue* const queue = [] {
    auto* made = new grpc::CompletionQueue;
    std::thread([made] {
      void* tag = nullptr;
      bool succeeded = false;
      while (made->Next(&tag, &succeeded)) {
        std::unique_ptr<PendingCall> call(static_cast<PendingCall*>(tag));
        auto finish = std::move(call->finish);
        finish(std::move(call));
      }
    }).detach();
    return made;
  }();
  return *queue;
}

std::shared_ptr<grpc::GenericStub> Dial(const Address& server) {
  StartGrpcOnce();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxGrpcMessageBytes);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  in_addr numeric{};
  const bool is_numeric = inet_pton(AF_INET, server.host.c_str(), &numeric) == 1;
  return std::make_shared<grpc::GenericStub>(
      grpc::CreateCustomChannel((is_numeric ? "ipv4:" : "dns:///") + server.ToString(),
                                grpc::InsecureChannelCredentials(), arguments));
}

absl::Status Outcome(const PendingCall& call, const Address& server, std::string_view method,
                     google::protobuf::MessageLite& response) {
  const std::string cause = call.status.error_message();
  if (!call.status.error_details().empty()) {
    return FromJavaException(call.status.error_details(), cause);
  }
  switch (call.status.error_code()) {
    case grpc::OK: {
      const grpc::Slice bytes = Flatten(call.response);
      if (response.ParseFromArray(bytes.begin(), static_cast<int>(bytes.size()))) return {};
      return Error(ErrorKind::kCorrupt, "{} sent a malformed answer to {}", server, method);
    }
    case grpc::DEADLINE_EXCEEDED:
      return Error(ErrorKind::kTimedOut, "{} did not answer {} in time", server, method);
    case grpc::CANCELLED:  // By a server that is stopping.
    case grpc::UNAVAILABLE:
      // gRPC nests its causes; the last is the system's.
      return Error(ErrorKind::kUnreachable, "cannot reach {}: {}", server,
                   Trim(Split(cause, ':').back()));
    default:
      return Error(ErrorKind::kIo, "{} on {} failed: {}", method, server, cause);
  }
}

}  // namespace

class GrpcClient::Impl {
 public:
  Impl(Address server, std::string user) : server_(std::move(server)), user_(std::move(user)) {}

  ~Impl() {
    Cancel();
    std::unique_lock lock(mutex_);
    all_done_.wait(lock, [this] { return calls_.empty(); });
  }

  void Start(const MethodName& method, const Message& request, Message& response,
             const CallOptions& options, std::function<void(const absl::Status&)> done) {
    auto* call = new PendingCall;
    call->context.set_deadline(std::chrono::system_clock::now() + options.timeout);
    call->context.set_wait_for_ready(options.wait_for_server);
    call->context.AddMetadata(kUserMetadata, user_);
    call->finish = [this, name = method.name, &response,
                    done = std::move(done)](std::unique_ptr<PendingCall> finished) mutable {
      std::exchange(done, nullptr)(Conclude(*finished, name, response));
      const std::lock_guard lock(mutex_);
      calls_.erase(finished.get());
      all_done_.notify_all();
    };
    const grpc::ByteBuffer bytes = ToByteBuffer(request);

    const std::lock_guard lock(mutex_);
    if (stub_ == nullptr) stub_ = Dial(server_);
    if (cancelled_) call->context.TryCancel();
    calls_.insert(call);
    call->reader = stub_->PrepareUnaryCall(
        &call->context, fmt::format("/{}/{}", method.protocol, method.name), bytes, &SharedQueue());
    call->reader->StartCall();
    call->reader->Finish(&call->response, &call->status, call);
  }

  void Cancel() {
    const std::lock_guard lock(mutex_);
    cancelled_ = true;
    for (PendingCall* call : calls_) call->context.TryCancel();
  }

  const Address& server() const { return server_; }

 private:
  absl::Status Conclude(const PendingCall& call, std::string_view method, Message& response) {
    absl::Status status = Outcome(call, server_, method, response);
    const std::lock_guard lock(mutex_);
    if (!status.ok() && cancelled_) return Error(ErrorKind::kCancelled, "{} was cancelled", method);
    // A failed channel refuses calls until its back-off ends, even once the server is back.
    if (Is(status, ErrorKind::kUnreachable)) stub_ = nullptr;
    return status;
  }

  const Address server_;
  const std::string user_;
  std::mutex mutex_;
  std::condition_variable all_done_;
  std::shared_ptr<grpc::GenericStub> stub_;
  absl::flat_hash_set<PendingCall*> calls_;
  bool cancelled_ = false;
};

GrpcClient::GrpcClient(Address server, std::string user)
    : impl_(std::make_unique<Impl>(std::move(server), std::move(user))) {}

GrpcClient::~GrpcClient() = default;

void GrpcClient::Cancel() { impl_->Cancel(); }

const Address& GrpcClient::server() const { return impl_->server(); }

void GrpcClient::Start(const MethodName& method, const Message& request, Message& response,
                       const CallOptions& options, std::function<void(const absl::Status&)> done) {
  impl_->Start(method, request, response, options, std::move(done));
}

absl::Status GrpcClient::Invoke(const MethodName& method, const Message& request, Message& response,
                                const CallOptions& options) {
  auto outcome = std::make_shared<std::promise<absl::Status>>();
  Start(method, request, response, options,
        [outcome](const absl::Status& status) { outcome->set_value(status); });
  return outcome->get_future().get();
}

}  // namespace tusk::rpc
