// Graphs and devices for a job. An `ipusPerReplica` of 0 stands for what poprun was given.
#pragma once

#include <popdist/context.hpp>
#include <poplar/Graph.hpp>

namespace popdist {

/// A graph of all the job's replicas, whose engine runs this instance's. `target` is one replica's.
poplar::Graph createGraph(const poplar::Target &target, EMU_CALLER);
EMU_CALLS(createGraphOfType)
poplar::Graph createGraph(poplar::TargetType type, unsigned ipusPerReplica = 0, EMU_CALLER);

/// A device with the IPUs of this instance's replicas.
poplar::Device getDevice(poplar::TargetType type, unsigned ipusPerReplica = 0,
                         const poplar::OptionFlags & = {}, EMU_CALLER);

/// An engine learns all that it needs from the graph.
inline void setEngineOptions(poplar::OptionFlags &) {}

} // namespace popdist
