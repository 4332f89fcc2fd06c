#include "resourcemanager/scheduler/placement.h"

#include <absl/strings/str_replace.h>

namespace tusk::resourcemanager {
namespace {

using Kind = PlacementRule::Kind;

// A user's or a group's name as one part of a path.
std::string PartFor(const std::string& name) { return absl::StrReplaceAll(name, {{".", "_dot_"}}); }

std::string PathOf(const QueueTree& tree, const std::string& name) {
  if (name == "root" || name.starts_with("root.")) return name;
  std::vector<std::string> matches;
  if (tree.config().takes_short_names) {
    for (const auto& [path, queue] : tree.queues()) {
      if (path.ends_with("." + name)) matches.push_back(path);
    }
  }
  return matches.size() == 1 ? matches[0] : "root." + name;
}

std::vector<std::string> NamesFrom(const PlacementRule& rule, const User& user,
                                   const std::string& requested) {
  if ((!rule.only_user.empty() && rule.only_user != user.name) ||
      (!rule.only_group.empty() && !user.IsIn(rule.only_group))) {
    return {};
  }
  if (rule.kind == Kind::kNamed) return {rule.name};
  if (rule.kind == Kind::kSpecified) {
    return requested.empty() || requested == "default" ? std::vector<std::string>()
                                                       : std::vector{requested};
  }
  std::vector<std::string> names = rule.kind == Kind::kUser ? std::vector{user.name} : user.groups;
  if (rule.kind == Kind::kPrimaryGroup && !names.empty()) names.resize(1);
  if (rule.kind == Kind::kSecondaryGroup && !names.empty()) names.erase(names.begin());
  for (std::string& name : names) {
    // The user or group "root" is not the root queue.
    const std::string parent = rule.name.empty() && name == "root" ? name : rule.name;
    name = fmt::format("{}{}{}", parent, parent.empty() ? "" : ".", PartFor(name));
  }
  return names;
}

absl::StatusOr<std::string> FollowRules(const QueueTree& tree, const User& user,
                                        const std::string& requested) {
  for (const PlacementRule& rule : tree.config().rules) {
    if (rule.kind == Kind::kReject) break;
    for (const std::string& name : NamesFrom(rule, user, requested)) {
      std::string path = PathOf(tree, name);
      if (rule.adds_user_queue) {
        const Queue* const parent = tree.Find(path);
        if (parent == nullptr ? !rule.creates_parent : parent->is_leaf()) continue;
        path += "." + PartFor(user.name);
      }
      if (tree.Find(path) == nullptr && !rule.creates && !rule.must_exist) continue;
      absl::Status usable = tree.CheckLeaf(path);
      if (usable.ok()) return path;
      if (rule.must_exist || rule.kind == Kind::kSpecified || rule.kind == Kind::kNamed)
        return usable;
    }
  }
  return Error(
      ErrorKind::kAccessDenied,
      "the placement rules give {} no queue for '{}'; `tusk queue -list` shows those there are",
      user.name, requested);
}

}  // namespace

absl::StatusOr<std::string> PlaceApplication(const QueueTree& tree, const User& user,
                                             const std::string& requested) {
  ASSIGN_OR_RETURN(std::string path, FollowRules(tree, user, requested));
  bool is_allowed = false;
  for (const Queue* queue = &tree.Nearest(path); queue != nullptr; queue = queue->parent) {
    is_allowed |=
        queue->config.submitters.Allows(user) || queue->config.administrators.Allows(user);
    if (queue->config.is_stopped) {
      return Error(ErrorKind::kAccessDenied, "the queue {} is stopped; use another", queue->path);
    }
    if (queue->applications >= queue->config.max_applications) {
      return Error(ErrorKind::kRetriable,
                   "the queue {} has its most applications, {}; submit later", queue->path,
                   queue->applications);
    }
  }
  if (is_allowed) return path;
  return Error(ErrorKind::kAccessDenied,
               "{} may not submit to the queue {}; use another, or ask to be added to its ACL",
               user.name, path);
}

bool Administers(const QueueTree& tree, const User& user, const std::string& path) {
  for (const Queue* queue = &tree.Nearest(path); queue != nullptr; queue = queue->parent) {
    // Hadoop's sample files have "*" here, which would let anyone kill anyone's work.
    const Acl& acl = queue->config.administrators;
    if (!acl.everyone && acl.Allows(user)) return true;
  }
  return false;
}

}  // namespace tusk::resourcemanager
