// The client's side of the server's table of objects.
#pragma once

#include <emu/remote.hpp>

#include <atomic>

namespace emu {

/// The answers to cached queries, by the bytes of each query.
using Answers = std::unordered_map<std::string, std::shared_ptr<void>>;

/// One object of the server. The client gives even ids to the results of deferred calls, and the server odd
/// ids to the rest.
struct Slot {
  explicit Slot(std::uint32_t ownId) : id(ownId) {}

  static Slot *of(const Remote &remote) { return remote.slot_; }
  /// Takes over the handle's reference, for a constructor to pass to Remote's.
  static Slot &take(Remote remote) { return *std::exchange(remote.slot_, nullptr); }
  /// The ids of the slots whose last handles have gone since the last call.
  static std::vector<std::uint32_t> takeReleased();
  static std::size_t countReleased();

  const std::uint32_t id;
  std::atomic<unsigned> references{1};
  Answers answers;
};

} // namespace emu
