#include "slot.hpp"

#include <mutex>

namespace emu {
namespace {

/// Has a lock of its own, so that a destructor never waits for another thread's call.
struct Released {
  std::mutex mutex;
  std::vector<std::uint32_t> ids;
  std::atomic<std::size_t> count{0};
};

/// Never destroyed, since a program's static handles may outlive any static of this library.
Released &released() {
  static Released &instance = *new Released;
  return instance;
}

} // namespace

std::vector<std::uint32_t> Slot::takeReleased() {
  const std::lock_guard lock(released().mutex);
  released().count = 0;
  return std::exchange(released().ids, {});
}

std::size_t Slot::countReleased() { return released().count.load(std::memory_order_relaxed); }

Remote::Remote(const Remote &other) noexcept : slot_(other.slot_) {
  if (slot_)
    ++slot_->references;
}

Remote::~Remote() {
  if (!slot_ || --slot_->references > 0)
    return;
  {
    const std::lock_guard lock(released().mutex);
    released().ids.push_back(slot_->id);
    ++released().count;
  }
  delete slot_;
}

} // namespace emu
