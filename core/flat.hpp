#pragma once

// A set and a map in one sorted vector each, for a host's few dozen tasks: they are walked far more often
// than they change, and walking a tree misses the cache at each node. A change invalidates all references.

#include <algorithm>
#include <utility>
#include <vector>

namespace wattle {

template <class Key>
class FlatSet {
 public:
  [[nodiscard]] auto begin() const { return keys_.begin(); }
  [[nodiscard]] auto end() const { return keys_.end(); }
  [[nodiscard]] std::size_t size() const { return keys_.size(); }
  [[nodiscard]] bool empty() const { return keys_.empty(); }

  void insert(const Key& key) {
    const auto place = std::lower_bound(begin(), end(), key);
    if (place == end() || *place != key) keys_.insert(place, key);
  }
  void erase(const Key& key) {
    const auto place = std::lower_bound(begin(), end(), key);
    if (place != end() && *place == key) keys_.erase(place);
  }

 private:
  std::vector<Key> keys_;
};

template <class Key, class Value>
class FlatMap {
 public:
  using Entry = std::pair<Key, Value>;

  [[nodiscard]] auto begin() { return entries_.begin(); }
  [[nodiscard]] auto end() { return entries_.end(); }
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] bool empty() const { return entries_.empty(); }

  /// Null if the key is absent.
  [[nodiscard]] const Value* find(const Key& key) const {
    const std::size_t place = place_of(key);
    return holds(place, key) ? &entries_[place].second : nullptr;
  }
  [[nodiscard]] Value* find(const Key& key) { return const_cast<Value*>(std::as_const(*this).find(key)); }

  Value& set(const Key& key, Value value) {
    const std::size_t place = place_of(key);
    if (holds(place, key)) return entries_[place].second = std::move(value);
    return entries_.emplace(begin() + static_cast<std::ptrdiff_t>(place), key, std::move(value))->second;
  }
  void erase(const Key& key) {
    const std::size_t place = place_of(key);
    if (holds(place, key)) entries_.erase(begin() + static_cast<std::ptrdiff_t>(place));
  }

 private:
  [[nodiscard]] std::size_t place_of(const Key& key) const {
    return std::partition_point(begin(), end(), [&](const Entry& entry) { return entry.first < key; }) -
           begin();
  }
  [[nodiscard]] bool holds(std::size_t place, const Key& key) const {
    return place < size() && entries_[place].first == key;
  }

  std::vector<Entry> entries_;
};

}  // namespace wattle
