#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "common/clock.h"
#include "common/config/configuration.h"

namespace tusk {

struct User {
  std::string name;
  std::vector<std::string> groups;
  bool is_superuser = false;

  bool IsIn(const std::string& group) const { return std::ranges::count(groups, group) > 0; }
  // kAccessDenied unless it is one.
  absl::Status CheckSuperuser() const;
};

// Finds users' groups. The superusers are this process's user and the members of
// dfs.permissions.superusergroup. Thread-safe.
class Users {
 public:
  Users(const Configuration& configuration, const Clock& clock);

  // Asks the operating system now and then, so call it without holding a lock. Any name is a user.
  std::shared_ptr<const User> Find(const std::string& name);

 private:
  const Clock& clock_;
  const Duration cache_time_;
  const bool all_are_superusers_;
  const std::string superuser_;
  const std::string superuser_group_;
  std::map<std::string, std::vector<std::string>> static_groups_;

  std::mutex mutex_;
  absl::flat_hash_map<std::string, std::shared_ptr<const User>> cache_;
  MonoTime cache_start_;
};

}  // namespace tusk
