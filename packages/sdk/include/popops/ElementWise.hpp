#pragma once

#include <poplar/Graph.hpp>
#include <poplar/Program.hpp>
#include <popops/Expr.hpp>
#include <popops/ExprOpUtils.hpp>
#include <poputil/DebugInfo.hpp>

namespace popops {

/// What every element-wise function ends with.
#define EMU_TAIL                                                                                             \
  poplar::program::Sequence &prog, const poplar::DebugContext &debugContext = {},                            \
                                                              const poplar::OptionFlags &options = {}

poplar::Tensor map(poplar::Graph &graph, const expr::Expr &e, const std::vector<poplar::Tensor> &ts,
                   EMU_TAIL);
void mapInPlace(poplar::Graph &graph, const expr::Expr &e, const std::vector<poplar::Tensor> &ts, EMU_TAIL);
void mapWithOutput(poplar::Graph &graph, const expr::Expr &e, const std::vector<poplar::Tensor> &ts,
                   const poplar::Tensor &out, EMU_TAIL);

std::vector<poplar::Tensor> map(poplar::Graph &graph, const std::vector<expr::Any> &exprs,
                                const std::vector<poplar::Tensor> &ts, EMU_TAIL);
void mapInPlace(poplar::Graph &graph, const std::vector<expr::Any> &exprs,
                const std::vector<poplar::Tensor> &ts, EMU_TAIL);
void mapWithOutput(poplar::Graph &graph, const std::vector<expr::Any> &exprs,
                   const std::vector<poplar::Tensor> &ts, const std::vector<poplar::Tensor> &outs, EMU_TAIL);

inline poplar::Tensor map(poplar::Graph &graph, expr::UnaryOpType op, const poplar::Tensor &a, EMU_TAIL) {
  return map(graph, expr::UnaryOp(op, expr::_1), {a}, prog, debugContext, options);
}
inline void mapInPlace(poplar::Graph &graph, expr::UnaryOpType op, const poplar::Tensor &a, EMU_TAIL) {
  mapInPlace(graph, expr::UnaryOp(op, expr::_1), {a}, prog, debugContext, options);
}
inline void mapWithOutput(poplar::Graph &graph, expr::UnaryOpType op, const poplar::Tensor &a,
                          const poplar::Tensor &out, EMU_TAIL) {
  mapWithOutput(graph, expr::UnaryOp(op, expr::_1), {a}, out, prog, debugContext, options);
}

inline poplar::Tensor map(poplar::Graph &graph, expr::BinaryOpType op, const poplar::Tensor &a,
                          const poplar::Tensor &b, EMU_TAIL) {
  return map(graph, expr::BinaryOp(op, expr::_1, expr::_2), {a, b}, prog, debugContext, options);
}
inline void mapInPlace(poplar::Graph &graph, expr::BinaryOpType op, const poplar::Tensor &a,
                       const poplar::Tensor &b, EMU_TAIL) {
  mapInPlace(graph, expr::BinaryOp(op, expr::_1, expr::_2), {a, b}, prog, debugContext, options);
}
inline void mapWithOutput(poplar::Graph &graph, expr::BinaryOpType op, const poplar::Tensor &a,
                          const poplar::Tensor &b, const poplar::Tensor &out, EMU_TAIL) {
  mapWithOutput(graph, expr::BinaryOp(op, expr::_1, expr::_2), {a, b}, out, prog, debugContext, options);
}

inline poplar::Tensor map(poplar::Graph &graph, expr::TernaryOpType op, const poplar::Tensor &a,
                          const poplar::Tensor &b, const poplar::Tensor &c, EMU_TAIL) {
  return map(graph, expr::TernaryOp(op, expr::_1, expr::_2, expr::_3), {a, b, c}, prog, debugContext,
             options);
}
inline void mapInPlace(poplar::Graph &graph, expr::TernaryOpType op, const poplar::Tensor &a,
                       const poplar::Tensor &b, const poplar::Tensor &c, EMU_TAIL) {
  mapInPlace(graph, expr::TernaryOp(op, expr::_1, expr::_2, expr::_3), {a, b, c}, prog, debugContext,
             options);
}
inline void mapWithOutput(poplar::Graph &graph, expr::TernaryOpType op, const poplar::Tensor &a,
                          const poplar::Tensor &b, const poplar::Tensor &c, const poplar::Tensor &out,
                          EMU_TAIL) {
  mapWithOutput(graph, expr::TernaryOp(op, expr::_1, expr::_2, expr::_3), {a, b, c}, out, prog, debugContext,
                options);
}

#define EMU_UNARY(name)                                                                                      \
  poplar::Tensor name(poplar::Graph &graph, const poplar::Tensor &A, EMU_TAIL);                              \
  void name##InPlace(poplar::Graph &graph, const poplar::Tensor &A, EMU_TAIL);                               \
  void name##WithOutput(poplar::Graph &graph, const poplar::Tensor &A, const poplar::Tensor &out, EMU_TAIL)
EMU_UNARY(abs);
EMU_UNARY(asin);
EMU_UNARY(bitwiseNot);
EMU_UNARY(cbrt);
EMU_UNARY(ceil);
EMU_UNARY(cos);
EMU_UNARY(countLeadingZeros);
EMU_UNARY(erf);
EMU_UNARY(exp);
EMU_UNARY(exp2);
EMU_UNARY(expm1);
EMU_UNARY(floor);
EMU_UNARY(geluErf);
EMU_UNARY(inv);
EMU_UNARY(log);
EMU_UNARY(log1p);
EMU_UNARY(logicalNot);
EMU_UNARY(nearbyint);
EMU_UNARY(neg);
EMU_UNARY(popcount);
EMU_UNARY(round);
EMU_UNARY(rsqrt);
EMU_UNARY(sigmoid);
EMU_UNARY(signum);
EMU_UNARY(sin);
EMU_UNARY(sqrt);
EMU_UNARY(square);
EMU_UNARY(tan);
EMU_UNARY(tanh);
#undef EMU_UNARY

poplar::Tensor isFinite(poplar::Graph &graph, const poplar::Tensor &A, EMU_TAIL);
void isFiniteWithOutput(poplar::Graph &graph, const poplar::Tensor &A, const poplar::Tensor &out, EMU_TAIL);

namespace detail {
void checkConstantType(poplar::Type elementType, poplar::Type constantType, EMU_CALLER);
}

/// Throws unless a constant of type T may stand beside a tensor of `elementType`.
template <typename T> void checkTypes(poplar::Type elementType, T, EMU_CALLER) {
  detail::checkConstantType(elementType, poplar::equivalent_device_type<T>().value, caller);
}

namespace detail {
/// A constant beside `tensor`, on its way to the server.
template <typename T>
emu::Number beside(const poplar::Tensor &tensor, T constant, const poplar::DebugContext &debugContext) {
  checkTypes(tensor.elementType(), constant, debugContext.location.caller);
  return constant;
}
} // namespace detail

// Either operand may be a constant, of the C++ type that matches the tensor's.
#define EMU_BINARY(name)                                                                                     \
  poplar::Tensor name(poplar::Graph &graph, const poplar::Tensor &A, const poplar::Tensor &B, EMU_TAIL);     \
  void name##InPlace(poplar::Graph &graph, const poplar::Tensor &A, const poplar::Tensor &B, EMU_TAIL);      \
  void name##WithOutput(poplar::Graph &graph, const poplar::Tensor &A, const poplar::Tensor &B,              \
                        const poplar::Tensor &out, EMU_TAIL);                                                \
  namespace detail {                                                                                         \
  poplar::Tensor name(poplar::Graph &graph, const poplar::Tensor &A, emu::Number B, EMU_TAIL);               \
  poplar::Tensor name(poplar::Graph &graph, emu::Number A, const poplar::Tensor &B, EMU_TAIL);               \
  void name##InPlace(poplar::Graph &graph, const poplar::Tensor &A, emu::Number B, EMU_TAIL);                \
  void name##WithOutput(poplar::Graph &graph, const poplar::Tensor &A, emu::Number B,                        \
                        const poplar::Tensor &out, EMU_TAIL);                                                \
  void name##WithOutput(poplar::Graph &graph, emu::Number A, const poplar::Tensor &B,                        \
                        const poplar::Tensor &out, EMU_TAIL);                                                \
  }                                                                                                          \
  template <typename T, expr::detail::RequireScalar<T> = 0>                                                  \
  poplar::Tensor name(poplar::Graph &graph, const poplar::Tensor &A, T B, EMU_TAIL) {                        \
    return detail::name(graph, A, detail::beside(A, B, debugContext), prog, debugContext, options);          \
  }                                                                                                          \
  template <typename T, expr::detail::RequireScalar<T> = 0>                                                  \
  poplar::Tensor name(poplar::Graph &graph, T A, const poplar::Tensor &B, EMU_TAIL) {                        \
    return detail::name(graph, detail::beside(B, A, debugContext), B, prog, debugContext, options);          \
  }                                                                                                          \
  template <typename T, expr::detail::RequireScalar<T> = 0>                                                  \
  void name##InPlace(poplar::Graph &graph, const poplar::Tensor &A, T B, EMU_TAIL) {                         \
    detail::name##InPlace(graph, A, detail::beside(A, B, debugContext), prog, debugContext, options);        \
  }                                                                                                          \
  template <typename T, expr::detail::RequireScalar<T> = 0>                                                  \
  void name##WithOutput(poplar::Graph &graph, const poplar::Tensor &A, T B, const poplar::Tensor &out,       \
                        EMU_TAIL) {                                                                          \
    detail::name##WithOutput(graph, A, detail::beside(A, B, debugContext), out, prog, debugContext,          \
                             options);                                                                       \
  }                                                                                                          \
  template <typename T, expr::detail::RequireScalar<T> = 0>                                                  \
  void name##WithOutput(poplar::Graph &graph, T A, const poplar::Tensor &B, const poplar::Tensor &out,       \
                        EMU_TAIL) {                                                                          \
    detail::name##WithOutput(graph, detail::beside(B, A, debugContext), B, out, prog, debugContext,          \
                             options);                                                                       \
  }
EMU_BINARY(add)
EMU_BINARY(atan2)
EMU_BINARY(bitwiseAnd)
EMU_BINARY(bitwiseOr)
EMU_BINARY(bitwiseXnor)
EMU_BINARY(bitwiseXor)
EMU_BINARY(div)
EMU_BINARY(eq)
EMU_BINARY(gt)
EMU_BINARY(gteq)
EMU_BINARY(invStdDevToVariance)
EMU_BINARY(logicalAnd)
EMU_BINARY(logicalOr)
EMU_BINARY(lt)
EMU_BINARY(lteq)
EMU_BINARY(max)
EMU_BINARY(min)
EMU_BINARY(mul)
EMU_BINARY(neq)
EMU_BINARY(pow)
EMU_BINARY(rem)
EMU_BINARY(shiftLeft)
EMU_BINARY(shiftRight)
EMU_BINARY(shiftRightSignExtend)
EMU_BINARY(sub)
EMU_BINARY(varianceToInvStdDev)
#undef EMU_BINARY

// These also change the type.
poplar::Tensor varianceToInvStdDev(poplar::Graph &graph, const poplar::Tensor &src,
                                   const poplar::Tensor &epsilon, poplar::program::Sequence &prog,
                                   poplar::Type dstType = poplar::HALF,
                                   const poplar::DebugContext &debugContext = {});
poplar::Tensor varianceToInvStdDev(poplar::Graph &graph, const poplar::Tensor &src, float epsilon,
                                   poplar::program::Sequence &prog, poplar::Type dstType = poplar::HALF,
                                   const poplar::DebugContext &debugContext = {});
poplar::Tensor invStdDevToVariance(poplar::Graph &graph, const poplar::Tensor &src,
                                   const poplar::Tensor &epsilon, poplar::program::Sequence &prog,
                                   poplar::Type dstType = poplar::FLOAT,
                                   const poplar::DebugContext &debugContext = {});
poplar::Tensor invStdDevToVariance(poplar::Graph &graph, const poplar::Tensor &src, float epsilon,
                                   poplar::program::Sequence &prog, poplar::Type dstType = poplar::FLOAT,
                                   const poplar::DebugContext &debugContext = {});

#define EMU_TERNARY(name)                                                                                    \
  poplar::Tensor name(poplar::Graph &graph, const poplar::Tensor &A, const poplar::Tensor &B,                \
                      const poplar::Tensor &C, EMU_TAIL);                                                    \
  void name##InPlace(poplar::Graph &graph, const poplar::Tensor &A, const poplar::Tensor &B,                 \
                     const poplar::Tensor &C, EMU_TAIL);                                                     \
  void name##WithOutput(poplar::Graph &graph, const poplar::Tensor &A, const poplar::Tensor &B,              \
                        const poplar::Tensor &C, const poplar::Tensor &out, EMU_TAIL)
/// A, raised to at least B and then lowered to at most C.
EMU_TERNARY(clamp);
/// A where C is true, and B elsewhere.
EMU_TERNARY(select);
#undef EMU_TERNARY
#undef EMU_TAIL

} // namespace popops

namespace poputil {
EMU_PROFILE_VALUE(popops::expr::UnaryOpType, popops::detail::enumeratorName(value))
EMU_PROFILE_VALUE(popops::expr::BinaryOpType, popops::detail::enumeratorName(value))
EMU_PROFILE_VALUE(popops::expr::TernaryOpType, popops::detail::enumeratorName(value))
template <> inline poplar::ProfileValue toProfileValue(const popops::expr::Expr &) { return "<expr::Expr>"; }
template <> inline poplar::ProfileValue toProfileValue(const popops::expr::Any &) { return "<expr::Expr>"; }
} // namespace poputil
