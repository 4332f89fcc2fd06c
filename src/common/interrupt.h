#pragma once

#include <functional>
#include <thread>

namespace tusk {

// While it lives, SIGINT, SIGTERM and SIGHUP first run `clean_up`, on a thread of its own, and then
// end the process as they would have. Only one may live at a time.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<void()> clean_up);
  ~OnInterrupt();

  // True from the moment of the signal, which is before the clean-up begins.
  static bool Signalled();

 private:
  std::thread watcher_;
};

}  // namespace tusk
