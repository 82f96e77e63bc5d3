// What poprun tells an instance. Without poprun, there is one instance of one replica.
#pragma once

#include <emu/remote.hpp>

namespace popdist {

struct popdist_error : std::runtime_error {
  std::string type;

  explicit popdist_error(const std::string &message) : std::runtime_error(message), type("popdist_error") {}
};

EMU_CACHED bool isPopdistEnvSet();
EMU_CACHED unsigned getNumInstances();
EMU_CACHED unsigned getInstanceIndex();
/// The instance's index among those on its host.
EMU_CACHED unsigned getLocalInstanceIndex();
EMU_CACHED unsigned getNumTotalReplicas();
EMU_CACHED unsigned getNumLocalReplicas();
/// The index of the instance's first replica among all.
EMU_CACHED unsigned getReplicaIndexOffset();
EMU_CACHED unsigned getNumIpusPerReplica();
EMU_CACHED bool isUniformReplicasPerInstance();
bool checkNumIpusPerReplica(unsigned expected, EMU_CALLER);

} // namespace popdist
