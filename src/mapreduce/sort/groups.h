#pragma once

#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>

#include "mapreduce/task/coder.h"
#include "shuffle/record.h"

namespace tusk::mapreduce {

// Cuts a source of sorted records into groups, holding one record at a time. A group goes on while
// `same(its first key, the next key)`. As a range, it is the current group's values, and can be
// walked once.
template <typename Key, typename Value, typename Source, typename Same>
class Groups {
 public:
  class Iterator {
   public:
    using value_type = View<Value>;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(Groups& groups) : groups_(&groups) {}

    // A view lasts until the next step.
    value_type operator*() const { return groups_->values_.Decode(groups_->record_.value); }
    Iterator& operator++() {
      groups_->Advance();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !groups_->in_group_; }

   private:
    Groups* groups_;
  };

  Groups(Source& source, Same same)
      : source_(source), same_(same), has_record_(source.Next(record_)) {}
  Groups(const Groups&) = delete;
  Groups& operator=(const Groups&) = delete;

  // Skips what is left of the current group.
  bool NextGroup() {
    while (in_group_) Advance();
    if (!has_record_) return false;
    if (key_storage_.size() < record_.key.size()) key_storage_.resize(record_.key.size());
    key_ = {key_storage_.data(), record_.key.copy(key_storage_.data(), record_.key.size())};
    in_group_ = true;
    return true;
  }

  // The group's first key. These last until NextGroup.
  std::string_view encoded_key() const { return key_; }
  View<Key> first_key() { return first_keys_.Decode(key_); }
  // The current value's own key, which lasts until the next step.
  View<Key> key() { return keys_.Decode(in_group_ ? record_.key : key_); }

  Iterator begin() { return Iterator(*this); }
  std::default_sentinel_t end() const { return {}; }

 private:
  void Advance() {
    has_record_ = source_.Next(record_);
    in_group_ = has_record_ && same_(key_, record_.key);
  }

  Source& source_;
  Same same_;
  shuffle::Record record_;
  bool has_record_;
  bool in_group_ = false;
  std::string key_storage_;
  std::string_view key_;
  Coder<Key> first_keys_;
  Coder<Key> keys_;
  Coder<Value> values_;
};

}  // namespace tusk::mapreduce
