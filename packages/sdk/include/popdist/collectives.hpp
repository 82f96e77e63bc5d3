// Collectives on the host's memory, between instances.
#pragma once

#include <popdist/backend.hpp>

namespace popdist {
namespace collectives {

/// Overwrites `data` with that of the instance `root`.
void broadcast(void *data, std::size_t numElements, const poplar::Type &type, unsigned root = 0,
               const std::string &communicatorId = defaultCommunicatorId(), EMU_CALLER);
/// Overwrites `data` with the sum of every instance's, added in their order.
void allReduceSum(void *data, std::size_t numElements, const poplar::Type &type,
                  const std::string &communicatorId = defaultCommunicatorId(), EMU_CALLER);
/// Fills `destination` with every instance's `data`, end to end.
void allGather(const void *data, void *destination, std::size_t numElements, const poplar::Type &type,
               const std::string &communicatorId = defaultCommunicatorId(), EMU_CALLER);

/// Their place in earlier releases.
namespace sequential {
using collectives::allGather;
using collectives::allReduceSum;
using collectives::broadcast;
} // namespace sequential

} // namespace collectives
} // namespace popdist
