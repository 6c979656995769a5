// A lock-free multimap with separate chaining and per-item calls, for the caller's own threads,
// CUDA kernels and OpenMP regions.
//
// A bucket chains one node for each key, and that node heads a linked stack of the key's values. A
// node is fully written before a compare-and-swap publishes it, so a failed attempt is simply
// retried.
#pragma once

#include "lockstep/view_support.h"

namespace lockstep {

/// A non-owning handle on the caller's memory, cheap to copy. Every call is atomic and may run
/// concurrently with any other. Each insert uses up a node, which erasing does not free.
template <class Key, class Value, class Atomics = NativeAtomics>
class HashMultimapView {
  static_assert(detail::kIsViewElement<Key> && detail::kIsViewElement<Value>);
  using Link = std::uint32_t;  // A node's index plus one, or zero for none.

 public:
  struct Node {
    Key key;
    Value value;
    Link older;
    std::uint32_t count;  // Of this value and the older ones.
    Link next_key;        // These two are used in a key's first node only.
    Link newest;
  };

  /// The buckets, of which there are from 1 to 2^32, and `*nodes_taken` start as zero. There are
  /// fewer than 2^32 nodes. Nothing holds a pointer, so all can be copied to a device. A random
  /// `seed` keeps keys from being chosen to collide; all views of one table must have the same one.
  LOCKSTEP_VIEW_FUNCTION HashMultimapView(std::uint32_t* buckets, std::size_t bucket_count,
                                          Node* nodes, std::size_t node_count,
                                          std::uint64_t* nodes_taken, std::uint64_t seed = 0)
      : buckets_(buckets),
        bucket_count_(bucket_count),
        nodes_(nodes),
        node_count_(node_count),
        nodes_taken_(nodes_taken),
        seed_(seed) {}

  /// Adds the value unless the result is `Full`. `Present` says that the key had values already.
  LOCKSTEP_VIEW_FUNCTION Insertion insert(Key key, Value value) const {
    const std::uint64_t index = Atomics::add(nodes_taken_, std::uint64_t{1});
    if (index >= node_count_) return Insertion::Full;
    const auto self = static_cast<Link>(index + 1);
    at(self) = {key, value, 0, 1, 0, self};

    Link* const bucket = bucket_of(key);
    // After a failed compare-and-swap, only the nodes linked since the last search are searched.
    for (Link first = Atomics::load(bucket), searched = 0;;) {
      if (Node* const head = search(key, first, searched)) return add_value(*head, self);
      at(self).next_key = searched = first;
      first = Atomics::compare_swap(bucket, first, self);
      if (first == searched) return Insertion::Added;
    }
  }

  /// O(1) in the number of values.
  LOCKSTEP_VIEW_FUNCTION std::uint32_t count(Key key) const { return count_from(newest_of(key)); }

  /// Calls `visit(value)` for a snapshot of the key's values, the newest first.
  template <class Visit>
  LOCKSTEP_VIEW_FUNCTION void for_each_value(Key key, Visit visit) const {
    for (Link node = newest_of(key); node != 0; node = at(node).older) visit(at(node).value);
  }

  /// Removes all the key's values, and returns their number.
  LOCKSTEP_VIEW_FUNCTION std::uint32_t erase(Key key) const {
    Node* const head = head_of(key);
    if (head == nullptr) return 0;
    for (Link seen = Atomics::load(&head->newest);;) {
      const Link held = Atomics::compare_swap(&head->newest, seen, Link{0});
      if (held == seen) return count_from(seen);
      seen = held;
    }
  }

  LOCKSTEP_VIEW_FUNCTION std::size_t bucket_count() const { return bucket_count_; }

  /// Calls `visit(key, value)` for the bucket's entries, so that a parallel loop can iterate.
  template <class Visit>
  LOCKSTEP_VIEW_FUNCTION void visit_bucket(std::size_t bucket, Visit visit) const {
    for (Link head = Atomics::load(&buckets_[bucket]); head != 0; head = at(head).next_key) {
      for (Link node = Atomics::load(&at(head).newest); node != 0; node = at(node).older) {
        visit(at(node).key, at(node).value);
      }
    }
  }

  /// Each key's values are a snapshot, but the table as a whole is not.
  template <class Visit>
  LOCKSTEP_VIEW_FUNCTION void for_each(Visit visit) const {
    for (std::size_t bucket = 0; bucket < bucket_count_; ++bucket) {
      visit_bucket<Visit&>(bucket, visit);
    }
  }

 private:
  LOCKSTEP_VIEW_FUNCTION Node& at(Link node) const { return nodes_[node - 1]; }

  LOCKSTEP_VIEW_FUNCTION Link* bucket_of(Key key) const {
    return &buckets_[detail::view_home(std::make_unsigned_t<Key>(key), seed_, bucket_count_)];
  }

  LOCKSTEP_VIEW_FUNCTION Node* search(Key key, Link first, Link end) const {
    for (Link node = first; node != end; node = at(node).next_key) {
      if (at(node).key == key) return &at(node);
    }
    return nullptr;
  }

  LOCKSTEP_VIEW_FUNCTION Node* head_of(Key key) const {
    return search(key, Atomics::load(bucket_of(key)), 0);
  }

  LOCKSTEP_VIEW_FUNCTION Link newest_of(Key key) const {
    const Node* const head = head_of(key);
    return head != nullptr ? Atomics::load(&head->newest) : 0;
  }

  LOCKSTEP_VIEW_FUNCTION std::uint32_t count_from(Link node) const {
    return node != 0 ? at(node).count : 0;
  }

  LOCKSTEP_VIEW_FUNCTION Insertion add_value(Node& head, Link self) const {
    for (Link seen = Atomics::load(&head.newest);;) {
      at(self).older = seen;
      at(self).count = count_from(seen) + 1;
      const Link held = Atomics::compare_swap(&head.newest, seen, self);
      if (held == seen) return seen != 0 ? Insertion::Present : Insertion::Added;
      seen = held;
    }
  }

  Link* buckets_;
  std::size_t bucket_count_;
  Node* nodes_;
  std::size_t node_count_;
  std::uint64_t* nodes_taken_;
  std::uint64_t seed_;
};

}  // namespace lockstep
