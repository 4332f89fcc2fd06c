#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "fs/file_system.h"
#include "tests/support/test_cluster.h"

namespace tusk::test {

// The name of the role's active daemon, once there is one other than `not_this`.
std::string AwaitActive(const TestCluster& cluster, const std::string& role,
                        const std::string& not_this = "");
// The other of a pair.
std::string PartnerOf(std::string daemon);
// Whether that daemon of a pair answers, and says so.
bool IsStandby(const TestCluster& cluster, const std::string& daemon);

// Changes a stopped cluster's settings.
void Reconfigure(const TestCluster& cluster, const Settings& settings);

// Clients that create, rename, delete and append without a pause. None of their calls may fail.
class SteadyLoad {
 public:
  explicit SteadyLoad(const TestCluster& cluster);

  // Returns once each client has got further.
  void AwaitProgress() const;
  // Stops them, and checks that the files are exactly what was acknowledged.
  void Finish();

 private:
  void Shuffle(const std::stop_token& stop);
  void Append(const std::stop_token& stop);

  fs::FileSystems file_systems_;
  const std::shared_ptr<fs::FileSystem> fs_;
  std::atomic<int> rounds_ = 0;
  std::atomic<int> lines_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::vector<std::jthread> clients_;
};

}  // namespace tusk::test
