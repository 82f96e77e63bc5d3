#pragma once

#include <poplar/Graph.hpp>

namespace poplar {

/// Metadata for a quarter tensor.
Tensor createConstantMetadataTensor(Graph &graph, QuarterMetadata::Format format, int scale,
                                    const DebugContext &debugContext = {});
Tensor createVariableMetadataTensor(Graph &graph, QuarterMetadata::Format format, int scale,
                                    const DebugContext &debugContext = {});

} // namespace poplar
