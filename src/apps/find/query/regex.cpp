#include "apps/find/query/regex.h"

#include <re2/re2.h>

#include <array>
#include <atomic>
#include <mutex>

#include "apps/find/query/ascii.h"
#include "apps/find/query/unicode.h"
#include "runtime/errors.h"

namespace lockstep::finding {
namespace {

constexpr std::int64_t kMemoryForEachCopy = std::int64_t{32} << 20;

// RE2 matches nothing against a stray byte, not even a dot.
std::string with_stray_bytes_encoded(std::string_view text) {
  std::string encoded;
  while (!text.empty()) {
    const Character next = first_character(text);
    append_character(next.code, encoded);
    text.remove_prefix(next.size);
  }
  return encoded;
}

}  // namespace

// Every match takes a lock inside its RE2, so threads that shared one would mostly wait.
struct Regex::Copies {
  const RE2& for_this_thread() {
    static std::atomic<unsigned> threads_seen = 0;
    thread_local const unsigned thread = threads_seen++;
    Slot& slot = slots[thread % slots.size()];
    if (const RE2* ready = slot.ready.load(std::memory_order_acquire)) return *ready;
    const std::lock_guard lock(mutex);
    if (!slot.owned) {
      RE2::Options options;
      options.set_log_errors(false);
      options.set_longest_match(true);
      options.set_max_mem(kMemoryForEachCopy);
      slot.owned = std::make_unique<RE2>(syntax, options);
      slot.ready.store(slot.owned.get(), std::memory_order_release);
    }
    return *slot.owned;
  }

  struct Slot {
    std::unique_ptr<RE2> owned;
    std::atomic<const RE2*> ready = nullptr;
  };

  std::string syntax;
  std::array<Slot, 32> slots;
  std::mutex mutex;
};

Regex::Regex(const std::string& re2_syntax) : copies_(std::make_unique<Copies>()) {
  copies_->syntax = re2_syntax;
  if (!copies_->for_this_thread().ok()) {
    throw Error(ErrorKind::InvalidArgument, "it is too large for RE2; simplify its repeats");
  }
}

Regex::~Regex() = default;

bool Regex::occurs_in(std::string_view text, bool is_known_ascii) const {
  std::string encoded;
  if (!is_known_ascii && !is_ascii(text)) text = encoded = with_stray_bytes_encoded(text);
  return copies_->for_this_thread().Match({text.data(), text.size()}, 0, text.size(),
                                          RE2::UNANCHORED, nullptr, 0);
}

std::string_view Regex::first_match(std::string_view text) const {
  re2::StringPiece match;
  const bool found = copies_->for_this_thread().Match({text.data(), text.size()}, 0, text.size(),
                                                      RE2::UNANCHORED, &match, 1);
  return found ? std::string_view(match.data(), match.size()) : text.substr(0, 0);
}

}  // namespace lockstep::finding
