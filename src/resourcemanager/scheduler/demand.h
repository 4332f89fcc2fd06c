#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "resourcemanager/scheduler/scheduler.h"

namespace tusk::resourcemanager {

enum class Locality { kNode, kRack, kAny };

// One attempt's unmet requests, indexed so that finding one for a node takes no scan.
class Demand {
 public:
  // Requests that differ only in where they would like to run. Orders by priority.
  struct Shape {
    int priority = 0;
    int64_t memory_mb = 0;
    int64_t vcores = 0;

    Resource size() const { return {memory_mb, vcores}; }
    friend auto operator<=>(const Shape&, const Shape&) = default;
  };

  // As Scheduler::SetRequest.
  void Set(Request request);

  bool empty() const { return requests_.empty(); }
  std::vector<Shape> Shapes() const;

  // Meets one container's worth of the oldest request of `shape` that accepts `node` at
  // `locality`, and returns its id.
  std::optional<int64_t> Take(const Shape& shape, const NodeSpec& node, Locality locality);

 private:
  using IdsByPlace = std::map<std::string, std::set<int64_t>, std::less<>>;

  void Remove(int64_t id);

  std::map<int64_t, Request> requests_;
  std::map<Shape, IdsByPlace> index_;  // Holds nothing empty.
};

}  // namespace tusk::resourcemanager
