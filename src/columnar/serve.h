// The two things that a parent can ask for. Each takes the fields of the first message, and carries
// the exchange of io/columnar/protocol.h to its end, but for the last kDone or kFailure.
#pragma once

#include <arrow/status.h>

#include <exception>
#include <new>

#include "io/columnar/protocol.h"

namespace tusk::io::columnar {

// A KeyError is the request's fault.
arrow::Status ServeRead(Channel parent, Unpacker request);
arrow::Status ServeWrite(Channel parent, Unpacker request);

// The status that `step` returns, or what it throws.
template <typename Step>
arrow::Status Catching(const Step& step) {
  try {
    return step();
  } catch (const std::bad_alloc&) {
    return arrow::Status::OutOfMemory("an allocation failed");
  } catch (const std::exception& error) {
    return arrow::Status::IOError(error.what());
  }
}

}  // namespace tusk::io::columnar
