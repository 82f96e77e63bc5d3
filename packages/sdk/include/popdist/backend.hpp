#pragma once

#include <popdist/context.hpp>
#include <poplar/Engine.hpp>

namespace popdist {

/// The backend is always Open MPI.
inline void registerDefaultBackend() {}
inline void registerBackend(const std::string & /* path */) {}

/// Joins the other instances. A call that needs them does so by itself.
EMU_CALLS(init) void initializeBackend(EMU_CALLER);
bool isBackendInitialized();
/// Leaves the job for good. A program that ends does so by itself.
void finalizeBackend(EMU_CALLER);

constexpr const char *defaultCommunicatorId() { return "default"; }

/// From now on, calls that name `communicatorId` involve only these instances, and do nothing on the others.
void registerCommunicator(const std::set<std::uint32_t> &participants,
                          const std::string &communicatorId = defaultCommunicatorId(), EMU_CALLER);

/// Waits until every instance has called it.
void synchronize(const std::string &communicatorId = defaultCommunicatorId(), EMU_CALLER);

/// Waits for every instance, and then runs a program.
inline void run(poplar::Engine &engine, unsigned program = 0, const std::string &debugName = "",
                const std::string &communicatorId = defaultCommunicatorId(), EMU_CALLER) {
  synchronize(communicatorId, caller);
  engine.run(program, debugName, caller);
}

} // namespace popdist
