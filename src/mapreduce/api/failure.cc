#include "mapreduce/api/failure.h"

#include <new>

namespace tusk {

absl::Status Catching(const std::function<void()>& run) {
  try {
    run();
    return absl::OkStatus();
  } catch (const Failure& failure) {
    return failure.status();
  } catch (const std::bad_alloc&) {
    return Error(ErrorKind::kIo, "the job ran out of memory");
  } catch (const std::exception& thrown) {
    return Error(ErrorKind::kIo, "the job threw: {}", thrown.what());
  } catch (...) {
    return Error(ErrorKind::kIo, "the job threw something that is not a std::exception");
  }
}

}  // namespace tusk
