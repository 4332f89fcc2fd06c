#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/config/configuration.h"
#include "yarn/records.h"

namespace tusk::yarn {

// A server inside the NodeManager that outlives containers, such as one that hands out what they
// left behind. The NodeManager makes one call at a time, and none may block.
class AuxService {
 public:
  struct Application {
    ApplicationId id;
    std::string user;
    std::vector<std::filesystem::path> local_dirs;  // Its containers' LOCAL_DIRS.
    std::string data;                               // From the launch context.
  };

  virtual ~AuxService() = default;

  // The key of its entries in a launch context's service_data and in a start reply.
  virtual std::string Name() const = 0;
  // For masters, in every start reply: its port, say.
  virtual std::string Metadata() const = 0;

  // Before each container whose launch context has data for this service, so perhaps many times
  // for one application. A later master attempt may bring different data.
  virtual void OnApplicationStarted(const Application& application) = 0;
  // For every application that ran here, after its last container and before its folders go.
  virtual void OnApplicationFinished(const ApplicationId& id) = 0;
};

// `bind_host` is the numeric address that the NodeManager listens on.
using AuxServiceFactory = std::function<absl::StatusOr<std::unique_ptr<AuxService>>(
    const Configuration& configuration, const std::string& bind_host)>;

}  // namespace tusk::yarn
