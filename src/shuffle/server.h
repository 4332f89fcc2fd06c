#pragma once

#include <memory>
#include <string>

#include "yarn/aux_service.h"

namespace tusk::shuffle {

inline constexpr char kServiceName[] = "mapreduce_shuffle";

// Serves map output to whoever knows the job's secret, which is the application's service data.
// Its metadata is a ShuffleEndpoint. A yarn::AuxServiceFactory.
absl::StatusOr<std::unique_ptr<yarn::AuxService>> StartServer(const Configuration& configuration,
                                                              const std::string& bind_host);

}  // namespace tusk::shuffle
