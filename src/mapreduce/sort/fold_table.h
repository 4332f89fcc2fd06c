#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

#include "common/arena.h"
#include "common/bytes.h"
#include "io/wide_load.h"

namespace tusk::mapreduce {

// Folds the values of equal keys together before anything is sorted, in bounded memory. When it is
// full, and at Finish, it hands each key and its value to `sink(key, value)` and starts again.
// `fold(accumulated, value)` sees each key's values in order. Not thread-safe.
template <typename Value, typename Fold, typename Sink>
class FoldTable {
  static_assert(std::is_trivially_destructible_v<Value>);

 public:
  // While it grows, the table takes up to 3/4 of `bytes`. Long keys take the rest.
  FoldTable(size_t bytes, Fold fold, Sink sink)
      : fold_(fold),
        sink_(sink),
        max_slots_(std::bit_floor(std::max(bytes / 2 / sizeof(Slot), kFirstSlots))),
        long_keys_(std::max<size_t>(bytes / 4, 1)) {
    Allocate(kFirstSlots);
  }

  void Add(std::string_view key, const Value& value) {
    if (key.size() > kMaxShortKey) [[unlikely]] {
      return AddLong(key, value);
    }
    // Nearly every probe of a large table misses the cache, so they are prefetched in batches.
    Pending& pending = pending_[pending_count_];
    pending.slot = {.key = PackShort(key), .value = value};
    pending.hash = HashShort(pending.slot.key);
    __builtin_prefetch(&slots_[pending.hash >> shift_]);
    if (++pending_count_ == pending_.size()) AddPending();
  }

  void Finish() {
    AddPending();
    Drain();
  }

 private:
  static constexpr size_t kFirstSlots = 4096;
  static constexpr size_t kMaxShortKey = 15;
  static constexpr int kTagShift = 56;
  static constexpr uint64_t kLongTag = 0xff;

  // The top byte of `high` is 0 in an empty slot. For a short key it is the length plus one, and
  // the other bytes are the key. For a long key it is kLongTag, the rest of `high` is an offset in
  // long_keys_, and `low` is the hash.
  struct PackedKey {
    uint64_t low;
    uint64_t high;

    uint64_t tag() const { return high >> kTagShift; }
  };
  struct Slot {
    PackedKey key;
    Value value;
  };
  struct Pending {
    Slot slot;
    uint64_t hash;
  };

  static constexpr std::array<PackedKey, kMaxShortKey + 1> kKeyMasks = [] {
    std::array<PackedKey, kMaxShortKey + 1> masks{};
    for (size_t size = 1; size < masks.size(); ++size) {
      masks[size] = masks[size - 1];
      (size <= 8 ? masks[size].low : masks[size].high) |= uint64_t{0xff} << ((size - 1) % 8 * 8);
    }
    return masks;
  }();

  static PackedKey PackShort(std::string_view key) {
    PackedKey bytes;
    io::WideLoad(bytes, key.data(), key.size());
    const PackedKey& mask = kKeyMasks[key.size()];
    return {bytes.low & mask.low, (bytes.high & mask.high) | (key.size() + 1) << kTagShift};
  }

  static uint64_t HashShort(const PackedKey& key) {
    const __uint128_t product =
        __uint128_t{key.low ^ 0x9E3779B97F4A7C15} * (key.high ^ 0xD1B54A32D192ED03);
    return (static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64)) *
           0x9E3779B97F4A7C15;
  }

  std::string_view KeyOf(const PackedKey& key) const {
    if (key.tag() != kLongTag) return {reinterpret_cast<const char*>(&key), key.tag() - 1};
    const char* stored = long_keys_.data() + (key.high ^ kLongTag << kTagShift);
    return {stored + sizeof(uint32_t), LoadBigEndian<uint32_t>(stored)};
  }

  // The first slot on the hash's path that matches or is empty.
  template <typename Matches>
  Slot& Probe(uint64_t hash, Matches matches) const {
    for (size_t i = hash >> shift_;; i = (i + 1) & (slots_.size() - 1)) {
      if (matches(slots_[i].key) || slots_[i].key.high == 0) return slots_[i];
    }
  }

  [[gnu::noinline]] void AddPending() {
    for (const Pending& pending : std::span(pending_.data(), std::exchange(pending_count_, 0))) {
      const PackedKey& key = pending.slot.key;
      Slot& slot = Probe(pending.hash, [&](const PackedKey& held) {
        return ((held.low ^ key.low) | (held.high ^ key.high)) == 0;
      });
      if (slot.key.high != 0) [[likely]] {
        fold_(slot.value, pending.slot.value);
      } else {
        Insert(slot, pending.slot);
      }
    }
  }

  [[gnu::noinline]] void AddLong(std::string_view key, const Value& value) {
    const size_t stored_size = sizeof(uint32_t) + key.size();
    if (stored_size > long_keys_.size()) return sink_(key, value);
    if (stored_size > long_keys_.size() - long_keys_used_) Drain();
    const uint64_t hash = std::hash<std::string_view>()(key);
    Slot& slot = Probe(hash, [&](const PackedKey& held) {
      return held.low == hash && held.tag() == kLongTag && KeyOf(held) == key;
    });
    if (slot.key.high != 0) return fold_(slot.value, value);
    const size_t offset = std::exchange(long_keys_used_, long_keys_used_ + stored_size);
    StoreBigEndian(long_keys_.data() + offset, static_cast<uint32_t>(key.size()));
    key.copy(long_keys_.data() + offset + sizeof(uint32_t), key.size());
    Insert(slot, {.key = {hash, kLongTag << kTagShift | offset}, .value = value});
  }

  void Insert(Slot& empty, const Slot& contents) {
    empty = contents;
    if (++used_ < slots_.size() / 2) return;
    slots_.size() < max_slots_ ? Grow() : Drain();
  }

  [[gnu::noinline]] void Grow() {
    const Arena old_memory = std::move(memory_);
    const std::span<const Slot> old = slots_;
    Allocate(2 * old.size());
    for (const Slot& slot : old) {
      if (slot.key.high == 0) continue;
      const uint64_t hash = slot.key.tag() == kLongTag ? slot.key.low : HashShort(slot.key);
      Probe(hash, [](const PackedKey& /*held*/) { return false; }) = slot;
    }
  }

  void Allocate(size_t count) {
    memory_ = Arena(count * sizeof(Slot));
    slots_ = {reinterpret_cast<Slot*>(memory_.data()), count};
    shift_ = 64 - std::countr_zero(count);
  }

  [[gnu::noinline]] void Drain() {
    for (Slot& slot : slots_) {
      if (slot.key.high == 0) continue;
      sink_(KeyOf(slot.key), slot.value);
      slot.key = {};
    }
    used_ = long_keys_used_ = 0;
  }

  [[no_unique_address]] Fold fold_;
  Sink sink_;
  const size_t max_slots_;
  Arena memory_{1};
  std::span<Slot> slots_;
  int shift_ = 0;
  size_t used_ = 0;
  const Arena long_keys_;
  size_t long_keys_used_ = 0;
  std::array<Pending, 128> pending_;
  size_t pending_count_ = 0;
};

}  // namespace tusk::mapreduce
