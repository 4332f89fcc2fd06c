#include "common/interrupt.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

namespace tusk {
namespace {

sem_t wake_up;
std::atomic<int> received;

void Note(int signal) {
  received = signal;
  sem_post(&wake_up);
}

// Leaves alone a signal that is ignored, as under nohup, or that the program handles itself.
void ReplaceHandlers(sighandler_t from, sighandler_t to) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == from) std::signal(signal, to);
  }
}

}  // namespace

OnInterrupt::OnInterrupt(std::function<void()> clean_up) {
  sem_init(&wake_up, 0, 0);
  ReplaceHandlers(SIG_DFL, Note);
  watcher_ = std::thread([clean_up = std::move(clean_up)] {
    TEMP_FAILURE_RETRY(sem_wait(&wake_up));
    ReplaceHandlers(Note, SIG_DFL);  // So a second signal ends a clean-up that hangs.
    if (received == 0) return;
    clean_up();
    std::raise(received);
  });
}

bool OnInterrupt::Signalled() { return received != 0; }

OnInterrupt::~OnInterrupt() {
  sem_post(&wake_up);
  watcher_.join();
}

}  // namespace tusk
