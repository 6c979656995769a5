#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "call.h"
#include "lockstep/device.h"

namespace lockstep::python {

// Keeps warnings from any thread until Python can issue them. Copies share one list.
class Warnings {
 public:
  WarningHandler handler() const {
    return [kept = kept_](std::string_view message) {
      const std::lock_guard lock(kept->mutex);
      kept->messages.emplace_back(message);
    };
  }

  nb::list take() const {
    std::unique_lock lock(kept_->mutex);
    const std::vector<std::string> messages = std::exchange(kept_->messages, {});
    lock.unlock();
    nb::list taken;
    for (const std::string& message : messages) taken.append(to_bytes(message));
    return taken;
  }

 private:
  struct Kept {
    std::mutex mutex;
    std::vector<std::string> messages;
  };

  std::shared_ptr<Kept> kept_ = std::make_shared<Kept>();
};

}  // namespace lockstep::python
