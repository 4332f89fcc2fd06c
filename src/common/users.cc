#include "common/users.h"

#include <grp.h>
#include <pwd.h>

#include "common/bytes.h"
#include "common/keys/namenode.h"
#include "common/keys/users.h"
#include "common/system.h"
#include "common/text.h"

namespace tusk {
namespace {

constexpr size_t kMaxCachedUsers = 10'000;

std::vector<std::string> SystemGroupsOf(const std::string& name) {
  // An entry lists all of a group's members. Only the pages that it fills are touched.
  constexpr size_t kBufferBytes = 4 * kMiB;
  const auto buffer = std::make_unique_for_overwrite<char[]>(kBufferBytes);
  passwd account{};
  passwd* found_account = nullptr;
  getpwnam_r(name.c_str(), &account, buffer.get(), kBufferBytes, &found_account);
  if (found_account == nullptr || name != account.pw_name) return {};

  std::vector<gid_t> ids;
  int count = 32;
  do {
    ids.resize(count);
  } while (getgrouplist(name.c_str(), account.pw_gid, ids.data(), &count) < 0);
  ids.resize(count);

  std::vector<std::string> groups;
  for (const gid_t id : ids) {
    group entry{};
    group* found = nullptr;
    getgrgid_r(id, &entry, buffer.get(), kBufferBytes, &found);
    if (found != nullptr) groups.emplace_back(found->gr_name);
  }
  return groups;
}

}  // namespace

absl::Status User::CheckSuperuser() const {
  if (is_superuser) return absl::OkStatus();
  return Error(ErrorKind::kAccessDenied,
               "Access denied for user {}. Superuser privilege is required", name);
}

Users::Users(const Configuration& configuration, const Clock& clock)
    : clock_(clock),
      cache_time_(configuration.Get(keys::kGroupCacheTime)),
      all_are_superusers_(!configuration.Get(keys::kPermissionsEnabled)),
      superuser_(CurrentUser()),
      superuser_group_(configuration.Get(keys::kSuperuserGroup)) {
  const std::string mapping = configuration.Get(keys::kStaticGroups);
  for (const std::string_view entry : Split(mapping, ';')) {
    const std::vector<std::string_view> sides = Split(entry, '=');
    static_groups_[std::string(Trim(sides[0]))] =
        ParseListValue(sides.size() > 1 ? sides[1] : "", {}).value();
  }
}

std::shared_ptr<const User> Users::Find(const std::string& name) {
  std::unique_lock lock(mutex_);
  if (const MonoTime now = clock_.Now();
      now - cache_start_ >= cache_time_ || cache_.size() >= kMaxCachedUsers) {
    cache_.clear();
    cache_start_ = now;
  }
  if (const auto cached = cache_.find(name); cached != cache_.end()) return cached->second;
  lock.unlock();

  auto user = std::make_shared<User>();
  user->name = name;
  const auto given = static_groups_.find(name);
  user->groups = given != static_groups_.end() ? given->second : SystemGroupsOf(name);
  user->is_superuser = all_are_superusers_ || name == superuser_ || user->IsIn(superuser_group_);
  lock.lock();
  return cache_[name] = std::move(user);
}

}  // namespace tusk
