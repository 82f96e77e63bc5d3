#pragma once

#include <poplar/Graph.hpp>

namespace poputil {

EMU_CALLS(mappingOfShape)
poplar::Graph::TileToTensorMapping
calcLinearTileMapping(const poplar::Graph &graph, std::vector<std::size_t> shape, unsigned minElementsPerTile,
                      unsigned grainSize, unsigned offset = 0, bool ascendingOrder = true, EMU_CALLER);
EMU_CALLS(mappingOfShape)
poplar::Graph::TileToTensorMapping calcLinearTileMapping(const poplar::Target &target,
                                                         std::vector<std::size_t> shape,
                                                         unsigned minElementsPerTile, unsigned grainSize,
                                                         unsigned offset = 0, bool ascendingOrder = true,
                                                         EMU_CALLER);
EMU_CALLS(mappingOfType)
poplar::Graph::TileToTensorMapping calcLinearTileMapping(const poplar::Target &target,
                                                         std::vector<std::size_t> shape,
                                                         poplar::Type elementType, unsigned offset = 0,
                                                         bool ascendingOrder = true, EMU_CALLER);
poplar::Graph::TileToTensorMapping calcLinearTileMapping(const poplar::Graph &graph, const poplar::Tensor &t,
                                                         unsigned offset = 0, bool ascendingOrder = true,
                                                         EMU_CALLER);
std::pair<poplar::Graph::TileToTensorMapping, unsigned>
calcLinearTileMappingAndNewOffset(const poplar::Graph &graph, const poplar::Tensor &t, unsigned offset = 0,
                                  EMU_CALLER);

EMU_DEFERRED void mapTensorLinearly(poplar::Graph &graph, const poplar::Tensor &t, EMU_CALLER);
EMU_DEFERRED void mapTensorLinearly(poplar::Graph &graph, const poplar::Tensor &t,
                                    unsigned minElementsPerTile, unsigned grainSize, EMU_CALLER);
void mapTensorLinearlyWithOffset(poplar::Graph &graph, const poplar::Tensor &t, unsigned offset = 0,
                                 bool ascendingOrder = true, EMU_CALLER);
void mapTensorLinearlyWithOffset(poplar::Graph &graph, const poplar::Tensor &t, unsigned minElementsPerTile,
                                 unsigned grainSize, unsigned offset, bool ascendingOrder = true, EMU_CALLER);

std::size_t chooseMappingOffset(std::size_t numTiles, const std::vector<std::size_t> &shape, EMU_CALLER);
std::size_t chooseMappingOffset(std::size_t numTiles, const std::vector<std::size_t> &shape, std::size_t seed,
                                EMU_CALLER);

unsigned getTileImbalance(const poplar::Graph::TileToTensorMapping &mapping, unsigned minElementsPerTile = 0,
                          unsigned grainSize = 1, EMU_CALLER);
unsigned getTileImbalance(const poplar::Graph &graph, const poplar::Tensor &t,
                          unsigned minElementsPerTile = 0, unsigned grainSize = 1, EMU_CALLER);
bool dimIsSplitOverTiles(const poplar::Graph &graph, const poplar::Tensor &t, unsigned dimension, EMU_CALLER);
bool dimIsSplitOverIPUs(const poplar::Graph &graph, const poplar::Tensor &t, unsigned dimension, EMU_CALLER);

/// Collects which tiles use which elements, and then maps the elements there.
class TensorUseTracker : public emu::Remote {
public:
  using Remote::Remote;
  enum class MappingMethod { OptimizeHaloRegions, ConstrainMappingToUsedTiles, None };

  TensorUseTracker(unsigned numTiles, unsigned startTile = 0, bool ascendingMappingOrder = true, EMU_CALLER);
  TensorUseTracker(const TensorUseTracker &other) : TensorUseTracker(other.clone()) {}
  TensorUseTracker(TensorUseTracker &&) = default;
  TensorUseTracker &operator=(const TensorUseTracker &other) { return *this = other.clone(); }
  TensorUseTracker &operator=(TensorUseTracker &&) = default;

  EMU_DEFERRED void add(const poplar::Graph &graph, unsigned tile, const poplar::Tensor &t, EMU_CALLER);
  void add(const TensorUseTracker &other, EMU_CALLER);
  void resolve(const poplar::Graph &graph, unsigned grainSize, unsigned minElementsPerTile,
               bool extendPartialUsage = false, MappingMethod mappingMethod = MappingMethod::None,
               EMU_CALLER);
  void mapTensorsByUse(poplar::Graph &graph, unsigned grainSize, unsigned minElementsPerTile,
                       bool extendPartialUsage = false, MappingMethod mappingMethod = MappingMethod::None,
                       EMU_CALLER);
  bool empty() const;

private:
  TensorUseTracker clone() const;
};

poplar::Tensor
cloneToIpu(poplar::Graph &graph, const poplar::Tensor &t, unsigned dstIpu,
           const poplar::DebugContext &debugContext = {},
           poplar::TensorCloneMethod method = poplar::TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES);
poplar::Tensor
cloneToGraph(poplar::Graph &srcGraph, poplar::Graph &dstGraph, const poplar::Tensor &t,
             const poplar::DebugContext &debugContext = {},
             poplar::TensorCloneMethod method = poplar::TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES);
std::pair<poplar::Tensor, unsigned> cloneAndExpandAliasing(poplar::Graph &graph, const poplar::Tensor &t,
                                                           unsigned offset = 0,
                                                           const poplar::DebugContext &debugContext = {});
poplar::Tensor
copyToIpu(poplar::Graph &graph, const poplar::Tensor &t, poplar::program::Sequence &prog, unsigned dstIpu,
          const poplar::DebugContext &debugContext = {},
          poplar::TensorCloneMethod method = poplar::TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES);
/// Sets the two ends of the Copy that fills the clone.
poplar::Tensor
createIpuCopy(poplar::Graph &graph, const poplar::Tensor &t, unsigned dstIpu, poplar::Tensor &copySrc,
              poplar::Tensor &copyDst, const poplar::DebugContext &debugContext = {},
              poplar::TensorCloneMethod method = poplar::TensorCloneMethod::PRESERVE_ORDER_AND_ALIASES);
poplar::Tensor createBroadcastOperand(poplar::Graph &graph, const poplar::Tensor &fullTensor,
                                      const poplar::Type &type, unsigned dim, bool ditherMapping = false,
                                      const poplar::DebugContext &debugContext = {});

} // namespace poputil
