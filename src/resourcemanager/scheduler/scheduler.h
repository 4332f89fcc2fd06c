#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/clock.h"
#include "yarn/records.h"

namespace tusk::resourcemanager {

using yarn::ApplicationId;
using yarn::AttemptId;
using yarn::ContainerId;
using yarn::Resource;

// One session of one NodeManager. Never reused.
using NodeKey = int64_t;

struct NodeSpec {
  NodeKey key = 0;
  std::string host;
  std::string rack;
  Resource capacity;
};

struct AttemptSpec {
  AttemptId id;
  std::string user;
  std::string queue;
  Resource master;
  Resource largest_container;  // Zero if the application did not say.
};

struct Request {
  int64_t id = 0;
  int priority = 0;
  Resource size;
  int count = 1;
  std::vector<std::string> places;  // Preferred hosts, and racks, which begin with a slash.
  bool anywhere = true;
  std::vector<std::string> avoided_hosts;  // Ignored if the cluster has no other.
};

struct Allocation {
  ContainerId id;
  NodeKey node = 0;
  Resource size;
  int64_t request = 0;
  int priority = 0;
};

inline bool IsMaster(const ContainerId& id) { return id.number == 1; }

struct Decisions {
  std::vector<Allocation> allocations;
  std::vector<ContainerId> preemptions;  // To be killed. Each holds its room until released.
};

// Decides who gets room on which node. Reads no clock and does no I/O. Not thread-safe.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  virtual void AddNode(const NodeSpec& node) = 0;
  // Its containers must have been released.
  virtual void RemoveNode(NodeKey node) = 0;

  // The attempt asks for its master, which will be its first container. The scheduler may refuse
  // it, as for a queue that does not exist.
  virtual absl::Status AddAttempt(const AttemptSpec& attempt) = 0;
  // Drops its requests. Its containers hold their room until released.
  virtual void RemoveAttempt(const AttemptId& attempt) = 0;

  // Replaces the attempt's request of the same id. A count of 0 withdraws it.
  virtual void SetRequest(const AttemptId& attempt, Request request) = 0;
  virtual void Release(const ContainerId& container) = 0;

  // Call it after every change, and as time passes.
  [[nodiscard]] virtual Decisions Schedule(MonoTime now) = 0;

  virtual bool HasRequests(const AttemptId& attempt) const = 0;
  // How much more the attempt could be given now.
  virtual Resource Headroom(const AttemptId& attempt) const = 0;
  // For people: why the attempt has no master yet. Empty if it has one.
  virtual std::string WhyWaiting(const AttemptId& attempt) const = 0;
};

}  // namespace tusk::resourcemanager
