#pragma once

#include <concepts>
#include <tuple>
#include <type_traits>

#include "mapreduce/api/types.h"

namespace tusk::mapreduce {

template <typename Given, typename T>
inline constexpr bool kLosesFraction = std::floating_point<Given> && std::integral<T>;
template <typename... Given, typename... Ts>
  requires(sizeof...(Given) == sizeof...(Ts))
inline constexpr bool kLosesFraction<std::tuple<Given...>, std::tuple<Ts...>> =
    (kLosesFraction<std::remove_cvref_t<Given>, Ts> || ...);

// A fraction does not pass for a whole number, even in a tuple.
template <typename Given, typename T>
concept PassesFor = std::convertible_to<const Given&, View<T>> && !kLosesFraction<Given, T>;

// The `out` that a job's functions are given.
template <typename Key, typename Value, typename Sink>
class Emitter {
 public:
  explicit Emitter(Sink sink) : sink_(sink) {}

  void Emit(const View<Key>& key, const View<Value>& value) { sink_(key, value); }
  void Emit(const View<Key>& key) {
    static_assert(kIsNull<Value>, "Emit needs a value, since the job's value type is not Null");
    sink_(key, View<Value>());
  }
  template <typename K, typename V>
    requires(!PassesFor<K, Key> || !PassesFor<V, Value>)
  void Emit(const K& /*key*/, const V& /*value*/) {
    static_assert(PassesFor<K, Key>, "Emit was given a key that is not of the job's key type");
    static_assert(PassesFor<V, Value>,
                  "Emit was given a value that is not of the job's value type");
  }

 private:
  Sink sink_;
};

template <typename Key, typename Value, typename Sink>
Emitter<Key, Value, Sink> MakeEmitter(Sink sink) {
  return Emitter<Key, Value, Sink>(sink);
}

}  // namespace tusk::mapreduce
