#pragma once

#include <poplin/MatMul.hpp>

namespace poplin {

/// Fills the cache, ahead of the calls that need the plans.
void preplan(const std::set<ConvPlanParams> &convs, const std::set<MatMulPlanParams> &matmuls,
             PlanningCache &cache, EMU_CALLER);

} // namespace poplin
