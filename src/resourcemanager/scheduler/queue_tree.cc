#include "resourcemanager/scheduler/queue_tree.h"

#include <cmath>

#include "common/text.h"

namespace tusk::resourcemanager {
namespace {

// Shares that should be equal may differ in their last bits.
constexpr double kTolerance = 1e-9;
constexpr size_t kMaxPathBytes = 1024;

std::string ParentOf(const std::string& path) { return path.substr(0, path.rfind('.')); }

std::pair<double, double> Exact(const Amount& amount, const Resource& capacity) {
  return {amount.memory_mb + amount.memory_share * static_cast<double>(capacity.memory_mb),
          amount.vcores + amount.vcores_share * static_cast<double>(capacity.vcores)};
}

}  // namespace

QueueTree::QueueTree(SchedulerConfig config) : config_(std::move(config)) {
  Add(config_.root, nullptr);
}

Queue& QueueTree::Add(QueueConfig config, Queue* parent) {
  auto made = std::make_unique<Queue>();
  Queue& queue = *made;
  (parent == nullptr ? root_ : parent->children.emplace_back()) = std::move(made);
  queue.parent = parent;
  queue.age = {0, ++last_queue_};
  queue.path = parent == nullptr ? config.name : parent->path + "." + config.name;
  std::vector<QueueConfig> children = std::exchange(config.children, {});
  queue.config = std::move(config);
  by_path_[queue.path] = &queue;
  Resolve(queue);
  for (QueueConfig& child : children) Add(std::move(child), &queue);
  return queue;
}

Queue* QueueTree::Find(const std::string& path) const {
  const auto found = by_path_.find(path);
  return found == by_path_.end() ? nullptr : found->second;
}

const Queue& QueueTree::Nearest(std::string path) const {
  while (Find(path) == nullptr && path.find('.') != std::string::npos) path = ParentOf(path);
  return Find(path) == nullptr ? *root_ : *Find(path);
}

absl::Status QueueTree::CheckLeaf(const std::string& path) const {
  const Queue& nearest = Nearest(path);
  if (nearest.path == path) {
    if (nearest.is_leaf()) return absl::OkStatus();
    return Error(ErrorKind::kInvalidArgument,
                 "the queue {} only holds other queues; name one of them", path);
  }
  if (!config_.created_queue || nearest.is_leaf() || !path.starts_with("root.")) {
    return Error(ErrorKind::kInvalidArgument,
                 "there is no queue {}; `tusk queue -list` shows those there are", path);
  }
  for (const std::string_view part : Split(path, '.')) {
    if (part.empty() || Trim(part) != part || path.size() > kMaxPathBytes) {
      return Error(ErrorKind::kInvalidArgument,
                   "'{}' cannot name a queue; give words with dots between", path);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Queue*> QueueTree::Leaf(const std::string& path) {
  RETURN_IF_ERROR(CheckLeaf(path));
  Queue* queue = Find(Nearest(path).path);
  while (queue->path != path) {
    const std::string rest = path.substr(queue->path.size() + 1);
    QueueConfig config = config_.created_queue.value_or(QueueConfig());
    config.name = rest.substr(0, rest.find('.'));
    config.is_parent = config.name != rest;
    config.preemption = queue->config.preemption;
    config.maximum = queue->config.created_child_maximum.value_or(config.maximum);
    queue = &Add(std::move(config), queue);
    queue->was_created = true;
  }
  return queue;
}

Resource QueueTree::Whole(const Amount& amount) const {
  const auto [mb, vcores] = Exact(amount, capacity_);
  return {static_cast<int64_t>(mb + 1e-6), static_cast<int64_t>(vcores + 1e-6)};
}

void QueueTree::Resolve(Queue& queue) const {
  const Resource most = Whole(queue.config.maximum);
  const Resource& above = queue.parent == nullptr ? capacity_ : queue.parent->maximum;
  // A share of a small cluster is never less than one vcore.
  const int64_t least_vcores = queue.config.maximum.vcores_share > 0 ? 1 : 0;
  queue.maximum = {std::min(above.memory_mb, most.memory_mb),
                   std::min(above.vcores, std::max(least_vcores, most.vcores))};
  queue.is_limited = queue.maximum != above;
  const Resource least = Whole(queue.config.minimum);
  queue.minimum = {std::min(least.memory_mb, queue.maximum.memory_mb),
                   std::min(least.vcores, queue.maximum.vcores)};
  const auto [mb, vcores] = Exact(queue.config.minimum, capacity_);
  queue.minimum_share = std::min(1.0, std::max(mb * per_mb_, vcores * per_vcore_));
}

void QueueTree::SetCapacity(const Resource& capacity) {
  if (std::exchange(capacity_, capacity) == capacity) return;
  per_mb_ = 1.0 / static_cast<double>(std::max<int64_t>(capacity.memory_mb, 1));
  per_vcore_ = 1.0 / static_cast<double>(std::max<int64_t>(capacity.vcores, 1));
  for (const auto& [path, queue] : by_path_) Resolve(*queue);
  for (const auto& [path, queue] : by_path_) {
    for (const auto& [score, age, contender] :
         std::vector(queue->wanting.begin(), queue->wanting.end())) {
      Rerank(*contender, queue->is_leaf() ? nullptr : static_cast<Queue*>(contender), true);
    }
  }
}

double QueueTree::MinimumMet(const Queue& queue, const Resource& used) const {
  if (queue.parent != nullptr && queue.parent->config.policy == Policy::kFair) {
    return queue.minimum.memory_mb == 0
               ? 1
               : static_cast<double>(used.memory_mb) / static_cast<double>(queue.minimum.memory_mb);
  }
  return queue.minimum_share == 0 ? 1 : Share(used) / queue.minimum_share + kTolerance;
}

double QueueTree::Score(const Contender& contender, const Queue* as_queue) const {
  const Policy policy = contender.parent->config.policy;
  if (policy == Policy::kFifo) return 0;
  if (as_queue != nullptr) {
    const double met = MinimumMet(*as_queue, contender.used);
    // A queue that is promised nothing comes after all that are.
    if (policy == Policy::kCapacity)
      return as_queue->minimum_share > 0 ? met : 1 / kTolerance + Share(contender.used);
    if (met < 1) return met - 2;
  }
  const double share =
      policy == Policy::kFair ? Share({contender.used.memory_mb, 0}) : Share(contender.used);
  if (as_queue == nullptr) return share;
  return as_queue->config.weight > 0 ? share / as_queue->config.weight : 1 / kTolerance + share;
}

void QueueTree::Rerank(Contender& contender, const Queue* as_queue, bool wants) const {
  std::optional<Contender::Rank> rank;
  if (wants) rank = {Score(contender, as_queue), contender.age, &contender};
  if (rank == contender.rank) return;
  if (contender.rank) contender.parent->wanting.erase(*contender.rank);
  if (rank) contender.parent->wanting.insert(*rank);
  contender.rank = rank;
}

void QueueTree::RerankUpwards(Member& member, bool wants) const {
  Rerank(member, nullptr, wants);
  for (Queue* queue = member.parent; queue->parent != nullptr; queue = queue->parent) {
    Rerank(*queue, queue, !queue->wanting.empty());
  }
}

void QueueTree::Join(Member& member, Queue& leaf) {
  member.parent = &leaf;
  member.user_use = &leaf.users[member.user];
  ++member.user_use->applications;
  for (Queue* queue = &leaf; queue != nullptr; queue = queue->parent) ++queue->applications;
}

void QueueTree::Leave(Member& member) {
  if (--member.user_use->applications == 0) member.parent->users.erase(member.user);
  for (Queue* queue = member.parent; queue != nullptr;) {
    Queue* const leaving = std::exchange(queue, queue->parent);
    if (--leaving->applications > 0 || !leaving->was_created) continue;
    by_path_.erase(leaving->path);
    std::erase_if(queue->children, [&](const auto& child) { return child.get() == leaving; });
  }
}

void QueueTree::SetWanting(Member& member, bool wants) {
  if (wants == member.rank.has_value()) return;
  int& count = member.user_use->wanting;
  if (wants ? count++ == 0 : --count == 0) member.parent->wanting_users += wants ? 1 : -1;
  RerankUpwards(member, wants);
}

void QueueTree::Charge(Member& member, const Resource& amount) {
  member.used += amount;
  member.user_use->used += amount;
  for (Queue* queue = member.parent; queue != nullptr; queue = queue->parent) queue->used += amount;
  RerankUpwards(member, member.rank.has_value());
}

const Queue* QueueTree::FullQueue(const Member& member, const Resource& size) {
  for (const Queue* queue = member.parent; queue != nullptr; queue = queue->parent) {
    if (queue->is_limited && !(queue->used + size).FitsIn(queue->maximum)) return queue;
  }
  return nullptr;
}

// As in Hadoop, the last container may take a user past the limit. A user with no task gets one.
bool QueueTree::IsAtUserLimit(const Member& member, const Resource& size) const {
  const Queue& queue = *member.parent;
  const Queue::UserUse& use = *member.user_use;
  if (!queue.config.user_limits || use.used.memory_mb <= use.masters.memory_mb) return false;
  const UserLimits& limits = *queue.config.user_limits;
  const double at_hand = std::max(queue.minimum_share, Share(queue.used + size));
  const double limit =
      std::min(queue.minimum_share * limits.factor,
               at_hand * std::max(1.0 / std::max(queue.wanting_users, 1), limits.minimum_share));
  return Share(use.used) + kTolerance >= limit;
}

}  // namespace tusk::resourcemanager
