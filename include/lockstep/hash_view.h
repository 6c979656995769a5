// A concurrent hash map with linear probing and per-item calls, for the caller's own threads, CUDA
// kernels and OpenMP regions.
//
// A key claims a slot with one compare-and-swap and keeps it, as a tombstone once erased. So a key
// is never in two slots, and no probe sequence is broken.
#pragma once

#include "lockstep/view_support.h"

namespace lockstep {
namespace detail {

template <class Value>
struct MaybeValue {
  bool present;
  Value value;
};

template <bool kIsNeeded>
struct EscapeWord {};
template <>
struct EscapeWord<true> {
  std::uint32_t escape;
};

// A key, and a 64-bit `code` that encodes an optional value, so that one compare-and-swap changes
// both presence and value. The code is `kAbsent`, or else `value ^ kMask`.
//
// 64-bit values need one code more than there are. So two unlikely values share `kEscaped`, and bit
// 0 of `escape` tells them apart. Its `kLocked` bit is a spin lock, taken only by calls that read
// or write those two values.
template <class Word, class Value, class Atomics>
struct ViewSlot : EscapeWord<sizeof(Value) == 8> {
  // Not static members, with which GCC's OpenMP would refuse to map a slot.
  enum : std::uint64_t { kAbsent, kEscaped, kLocked, kMask = 0xD1B54A32D192ED02 };

  // Atomically replaces the contents with `change(contents)`, and returns the old ones.
  template <class Change>
  LOCKSTEP_VIEW_FUNCTION MaybeValue<Value> update(Change change) {
    MaybeValue<Value> held{};
    for (bool done = false; !done;) {
      const std::uint64_t seen = Atomics::load(&code);
      held = {seen != kAbsent, static_cast<Value>(seen ^ kMask)};
      const std::uint64_t wanted = seen != kEscaped ? code_of(change(held)) : seen;
      if (wanted != kEscaped) {
        done = wanted == seen || Atomics::compare_swap(&code, seen, wanted) == seen;
      } else if constexpr (sizeof(Value) == 8) {
        done = try_update_escaped(change, held);
      }
    }
    return held;
  }

  LOCKSTEP_VIEW_FUNCTION MaybeValue<Value> read() {
    return update([](MaybeValue<Value> held) { return held; });
  }

  // One attempt under the lock; returns false if the caller must retry. It never waits while
  // holding the lock, which could deadlock the lanes of a GPU warp.
  template <class Change>
  LOCKSTEP_VIEW_FUNCTION bool try_update_escaped(Change change, MaybeValue<Value>& held) {
    const std::uint32_t low_bit = Atomics::load(&this->escape) & 1;
    const auto locked = static_cast<std::uint32_t>(low_bit | kLocked);
    if (Atomics::compare_swap(&this->escape, low_bit, locked) != low_bit) return false;
    const std::uint64_t seen = Atomics::load(&code);
    held = {seen != kAbsent, static_cast<Value>((seen == kEscaped ? low_bit : seen) ^ kMask)};
    const MaybeValue<Value> next = change(held);
    const bool done = Atomics::compare_swap(&code, seen, code_of(next)) == seen;
    Atomics::compare_swap(&this->escape, locked, static_cast<std::uint32_t>(next.value & 1));
    return done;
  }

  LOCKSTEP_VIEW_FUNCTION static std::uint64_t code_of(MaybeValue<Value> held) {
    const std::uint64_t bits = static_cast<std::make_unsigned_t<Value>>(held.value) ^ kMask;
    if (!held.present) return kAbsent;
    return bits != kAbsent ? bits : std::uint64_t{kEscaped};
  }

  Word key;
  std::uint64_t code;
};

}  // namespace detail

/// A non-owning handle on the caller's slots, cheap to copy. Every call but `reclaim` is atomic and
/// may run concurrently with any other.
template <class Key, class Value, class Atomics = NativeAtomics>
class HashMapView {
  static_assert(detail::kIsViewElement<Key> && detail::kIsViewElement<Value>);
  using Word = std::make_unsigned_t<Key>;
  using MaybeValue = detail::MaybeValue<Value>;

 public:
  /// Zero bytes make an empty table. Slots hold no pointers, so they can be copied to a device.
  using Slot = detail::ViewSlot<Word, Value, Atomics>;

  /// A slot count that keeps the load factor at a half.
  LOCKSTEP_VIEW_FUNCTION static constexpr std::size_t slots_for(std::size_t keys) {
    return 2 * keys + 1;
  }

  /// `slot_count` is from 1 to 2^32. One slot is reserved for the key 0. A random `seed` keeps
  /// keys from being chosen to collide; all views of the same slots must have the same one.
  LOCKSTEP_VIEW_FUNCTION HashMapView(Slot* slots, std::size_t slot_count, std::uint64_t seed = 0)
      : slots_(slots), probed_(slot_count - 1), seed_(seed) {}

  LOCKSTEP_VIEW_FUNCTION Insertion insert(Key key, Value value) const {
    return insert_or_reduce(key, value, [](Value held, Value /*incoming*/) { return held; });
  }

  LOCKSTEP_VIEW_FUNCTION Insertion insert_or_assign(Key key, Value value) const {
    return insert_or_reduce(key, value, [](Value /*held*/, Value incoming) { return incoming; });
  }

  /// A key that is present gets `reduce(its value, value)`, which may be called more than once.
  template <class Reduce>
  LOCKSTEP_VIEW_FUNCTION Insertion insert_or_reduce(Key key, Value value, Reduce reduce) const {
    Slot* const slot = slot_of(Word(key), true);
    if (slot == nullptr) return Insertion::Full;
    const MaybeValue before = slot->update([&](MaybeValue held) {
      return MaybeValue{true, held.present ? static_cast<Value>(reduce(held.value, value)) : value};
    });
    return before.present ? Insertion::Present : Insertion::Added;
  }

  /// Leaves `value` alone if the key is missing.
  LOCKSTEP_VIEW_FUNCTION bool find(Key key, Value& value) const {
    Slot* const slot = slot_of(Word(key), false);
    const MaybeValue held = slot != nullptr ? slot->read() : MaybeValue{};
    if (held.present) value = held.value;
    return held.present;
  }

  LOCKSTEP_VIEW_FUNCTION bool contains(Key key) const {
    Value unused{};
    return find(key, unused);
  }

  /// Returns whether this call removed the key. Its slot stays a tombstone until `reclaim`.
  LOCKSTEP_VIEW_FUNCTION bool erase(Key key) const {
    Slot* const slot = slot_of(Word(key), false);
    return slot != nullptr && slot->update([](MaybeValue) { return MaybeValue{}; }).present;
  }

  LOCKSTEP_VIEW_FUNCTION std::size_t slot_count() const { return probed_ + 1; }

  /// Calls `visit(key, value)` if the slot has an entry, so that a parallel loop can iterate.
  template <class Visit>
  LOCKSTEP_VIEW_FUNCTION void visit_slot(std::size_t slot, Visit visit) const {
    const MaybeValue held = slots_[slot].read();
    if (held.present) visit(static_cast<Key>(Atomics::load(&slots_[slot].key)), held.value);
  }

  /// The order depends on how inserts interleaved. Each slot is read atomically, but the result is
  /// not a snapshot of the table.
  template <class Visit>
  LOCKSTEP_VIEW_FUNCTION void for_each(Visit visit) const {
    for (std::size_t slot = 0; slot < slot_count(); ++slot) visit_slot<Visit&>(slot, visit);
  }

  /// Frees the slots of erased keys. Nothing else may use the slots meanwhile.
  LOCKSTEP_VIEW_FUNCTION void reclaim() const {
    for (std::size_t slot = 0; slot < probed_; ++slot) {
      while (slots_[slot].key != 0 && !slots_[slot].read().present) backward_shift(slot);
    }
  }

 private:
  LOCKSTEP_VIEW_FUNCTION std::size_t after(std::size_t slot) const {
    return slot + 1 == probed_ ? 0 : slot + 1;
  }

  LOCKSTEP_VIEW_FUNCTION std::size_t distance(std::size_t from, std::size_t to) const {
    return to >= from ? to - from : to + probed_ - from;
  }

  // Returns the key's slot, claiming a free one if `claims`, or null if there is none. Zero marks a
  // free slot, so the key 0 is kept in the last slot, outside the probed range.
  LOCKSTEP_VIEW_FUNCTION Slot* slot_of(Word key, bool claims) const {
    if (key == 0) return &slots_[probed_];
    std::size_t slot = detail::view_home(key, seed_, probed_);
    for (std::size_t tried = 0; tried < probed_; ++tried, slot = after(slot)) {
      Word held = Atomics::load(&slots_[slot].key);
      if (held == 0 && !claims) return nullptr;
      if (held == 0) held = Atomics::compare_swap(&slots_[slot].key, Word{0}, key);
      if (held == 0 || held == key) return &slots_[slot];
    }
    return nullptr;
  }

  // Backward-shift deletion: empties a slot, and moves back each later key whose probe sequence
  // crosses it.
  LOCKSTEP_VIEW_FUNCTION void backward_shift(std::size_t gap) const {
    slots_[gap] = Slot{};
    for (std::size_t slot = after(gap); slots_[slot].key != 0; slot = after(slot)) {
      if (distance(detail::view_home(slots_[slot].key, seed_, probed_), slot) >=
          distance(gap, slot)) {
        slots_[gap] = slots_[slot];
        slots_[slot] = Slot{};
        gap = slot;
      }
    }
  }

  Slot* slots_;
  std::size_t probed_;
  std::uint64_t seed_;
};

/// A `HashMapView` without values.
template <class Key, class Atomics = NativeAtomics>
class HashSetView {
  using Map = HashMapView<Key, std::uint32_t, Atomics>;

 public:
  using Slot = typename Map::Slot;

  LOCKSTEP_VIEW_FUNCTION static constexpr std::size_t slots_for(std::size_t keys) {
    return Map::slots_for(keys);
  }

  LOCKSTEP_VIEW_FUNCTION HashSetView(Slot* slots, std::size_t slot_count, std::uint64_t seed = 0)
      : map_(slots, slot_count, seed) {}

  LOCKSTEP_VIEW_FUNCTION Insertion insert(Key key) const { return map_.insert(key, 0); }
  LOCKSTEP_VIEW_FUNCTION bool contains(Key key) const { return map_.contains(key); }
  LOCKSTEP_VIEW_FUNCTION bool erase(Key key) const { return map_.erase(key); }
  LOCKSTEP_VIEW_FUNCTION std::size_t slot_count() const { return map_.slot_count(); }
  LOCKSTEP_VIEW_FUNCTION void reclaim() const { map_.reclaim(); }

  template <class Visit>
  LOCKSTEP_VIEW_FUNCTION void visit_slot(std::size_t slot, Visit visit) const {
    map_.visit_slot(slot, [&](Key key, std::uint32_t /*value*/) { visit(key); });
  }

  template <class Visit>
  LOCKSTEP_VIEW_FUNCTION void for_each(Visit visit) const {
    map_.for_each([&](Key key, std::uint32_t /*value*/) { visit(key); });
  }

 private:
  Map map_;
};

}  // namespace lockstep
