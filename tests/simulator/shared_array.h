// Shared memory that knows who touched each cell, so that a missing barrier is reported whatever
// order the lanes happened to run in.
#pragma once

#include <cstring>

#include "simulator/lane.h"

namespace lockstep::simulator {

// The lanes that touched a cell in one way since a barrier last ordered them.
class Touchers {
 public:
  bool races_with_running_lane() const {
    return !ordered_before_running_lane() && lane_ != running_lane.index;
  }
  bool any_in_this_group() const { return time_ >= running_lane.group_started; }

  void add_running_lane() {
    const bool alone = ordered_before_running_lane();
    lane_ = alone || lane_ == running_lane.index ? running_lane.index : kSeveral;
    wave_ = alone || wave_ == running_lane.wave ? running_lane.wave : kSeveral;
    time_ = running_lane.now;
  }

 private:
  static constexpr u32 kSeveral = ~0u;

  bool ordered_before_running_lane() const {
    return time_ < running_lane.last_group_barrier ||
           (wave_ == running_lane.wave && time_ < running_lane.last_wave_barrier);
  }

  u64 time_ = 0;
  u32 lane_ = 0;
  u32 wave_ = 0;
};

template <class T>
struct SharedState {
  T value;
  Touchers reads;
  Touchers writes;
  Touchers atomics;
  Touchers atomic_loads;
};

// An index and the line that uses it, since `operator[]` can have no default argument.
struct SharedIndex {
  template <class Index>
  SharedIndex(const Index& index, Site at = {}) : value(static_cast<u32>(index)), site(at) {}

  u32 value;
  Site site;
};

// Stands for `array[index]`. It is read when converted and written when assigned to.
template <class T>
class SharedCell {
 public:
  SharedCell(SharedState<T>& state, const char* array, SharedIndex index)
      : state_(state), array_(array), index_(index) {}
  SharedCell(const SharedCell&) = default;

  operator T() const {
    refuse_race(state_.writes, state_.atomics);
    state_.reads.add_running_lane();
    count(Touch::Read);
    return current();
  }

  SharedCell& operator=(T value) {
    refuse_race(state_.writes, state_.atomics);
    refuse_race(state_.reads, state_.atomic_loads);
    state_.writes.add_running_lane();
    count(Touch::Write);
    state_.value = value;
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies the value, not the reference.
  SharedCell& operator=(const SharedCell& other) {
    *this = T(other);
    return *this;
  }
  SharedCell& operator+=(T value) { return *this = T(*this) + value; }
  SharedCell& operator-=(T value) { return *this = T(*this) - value; }
  SharedCell& operator|=(T value) { return *this = T(*this) | value; }

  template <class Update>
  T update_atomically(Update update) {
    give_way();
    refuse_race(state_.writes, state_.reads);
    const T old = current();
    state_.atomics.add_running_lane();
    count(Touch::Atomic);
    state_.value = update(old);
    return old;
  }

  // It races only with plain writes, and costs what a plain read does.
  T load_atomically() {
    refuse_race(state_.writes, state_.writes);
    state_.atomic_loads.add_running_lane();
    count(Touch::Read);
    return current();
  }

 private:
  void count(Touch touch) const {
    if (running_lane.counts_shared_accesses) {
      count_shared(index_.value * u32{sizeof(T)}, sizeof(T), touch, index_.site);
    }
  }

  void refuse_race(const Touchers& first, const Touchers& second) const {
    if (first.races_with_running_lane() || second.races_with_running_lane()) {
      report_shared_fault("missing barrier: another lane also touched", array_, index_.value);
    }
  }

  // Poison until this workgroup has written the cell.
  T current() const {
    if (state_.writes.any_in_this_group() || state_.atomics.any_in_this_group()) {
      return state_.value;
    }
    T poison;
    std::memset(&poison, 0xA5, sizeof(poison));
    return poison;
  }

  SharedState<T>& state_;
  const char* array_;
  SharedIndex index_;
};

template <class T, u32 kSize>
class SharedArray {
 public:
  explicit SharedArray(const char* name) : name_(name) {}

  SharedCell<T> operator[](SharedIndex index) {
    if (index.value >= kSize) report_shared_fault("out of bounds:", name_, index.value);
    return {cells_[index.value], name_, index};
  }

 private:
  const char* name_;
  SharedState<T> cells_[kSize] = {};
};

}  // namespace lockstep::simulator
