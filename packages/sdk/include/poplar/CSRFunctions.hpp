#pragma once

#include <poplar/Graph.hpp>

namespace poplar {

/// The tiles' floating-point flags.
struct FloatingPointBehaviour {
  EMU_RECORD
  FloatingPointBehaviour() {}
  FloatingPointBehaviour(bool trapInvalid, bool trapDivision, bool trapOverflow, bool stochasticRounding,
                         bool nanOnOverflow)
      : inv(trapInvalid), div0(trapDivision), oflo(trapOverflow), esr(stochasticRounding),
        nanoo(nanOnOverflow) {}

  bool inv = true;
  bool div0 = true;
  bool oflo = true;
  bool esr = true;
  bool nanoo = true;
};

void setFloatingPointBehaviour(Graph &graph, program::Sequence &prog, const FloatingPointBehaviour &behaviour,
                               const DebugContext &debugContext = {});
void setStochasticRounding(Graph &graph, program::Sequence &prog, bool enable,
                           const DebugContext &debugContext = {});

} // namespace poplar
