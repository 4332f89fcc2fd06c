#include "resourcemanager/scheduler/demand.h"

namespace tusk::resourcemanager {
namespace {

constexpr std::string_view kAnyPlace = "*";

Demand::Shape ShapeOf(const Request& request) {
  return {request.priority, request.size.memory_mb, request.size.vcores};
}

}  // namespace

void Demand::Set(Request request) {
  Remove(request.id);
  if (request.anywhere) request.places.emplace_back(kAnyPlace);
  if (request.count <= 0 || request.places.empty()) return;
  for (const std::string& place : request.places) {
    index_[ShapeOf(request)][place].insert(request.id);
  }
  const int64_t id = request.id;
  requests_.emplace(id, std::move(request));
}

void Demand::Remove(int64_t id) {
  const auto entry = requests_.extract(id);
  if (entry.empty()) return;
  const auto shape = index_.find(ShapeOf(entry.mapped()));
  for (const std::string& place : entry.mapped().places) {
    std::set<int64_t>& ids = shape->second[place];
    ids.erase(id);
    if (ids.empty()) shape->second.erase(place);
  }
  if (shape->second.empty()) index_.erase(shape);
}

std::vector<Demand::Shape> Demand::Shapes() const {
  std::vector<Shape> shapes;
  shapes.reserve(index_.size());
  for (const auto& [shape, ids] : index_) shapes.push_back(shape);
  return shapes;
}

std::optional<int64_t> Demand::Take(const Shape& shape, const NodeSpec& node, Locality locality) {
  const auto places = index_.find(shape);
  if (places == index_.end()) return std::nullopt;
  std::string_view place = kAnyPlace;
  if (locality == Locality::kNode) place = node.host;
  if (locality == Locality::kRack) place = node.rack;
  const auto ids = places->second.find(place);
  if (ids == places->second.end()) return std::nullopt;
  for (const int64_t id : ids->second) {
    Request& request = requests_.at(id);
    if (std::ranges::count(request.avoided_hosts, node.host) > 0) continue;
    if (--request.count == 0) Remove(id);
    return id;
  }
  return std::nullopt;
}

}  // namespace tusk::resourcemanager
