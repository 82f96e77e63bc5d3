#include "popops-check.hpp"

#include <poplar/MetadataCreation.hpp>
#include <popops/Cast.hpp>
#include <popops/ElementWise.hpp>
#include <popops/ElementWiseUtil.hpp>
#include <popops/Encoding.hpp>
#include <popops/Fill.hpp>
#include <popops/Pad.hpp>
#include <popops/ScaledAdd.hpp>
#include <popops/Zero.hpp>

using namespace poplar;
using namespace popops;

/// Calls the three forms of a function of x.
#define CHECK_UNARY(name, T, given, oracle)                                                                  \
  do {                                                                                                       \
    const T x = given;                                                                                       \
    const Values want{double(oracle)};                                                                       \
    const Tensor in = b.of(equivalent_device_type<T>().value, {double(x)}), out = b.graph.clone(in);         \
    b.expect(popops::name(b.graph, in, b.prog), want);                                                       \
    name##WithOutput(b.graph, in, out, b.prog);                                                              \
    b.expect(out, want);                                                                                     \
    name##InPlace(b.graph, in, b.prog);                                                                      \
    b.expect(in, want);                                                                                      \
  } while (false)

TEST(unaryFunctions) {
  OpsBench b;
  CHECK_UNARY(abs, int, -3, -x);
  CHECK_UNARY(bitwiseNot, int, 5, ~x);
  CHECK_UNARY(countLeadingZeros, int, 5, __builtin_clz(x));
  CHECK_UNARY(popcount, int, 13, __builtin_popcount(x));
  CHECK_UNARY(logicalNot, bool, true, !x);
  CHECK_UNARY(neg, int, 4, -x);
  CHECK_UNARY(signum, float, -4, x / 4);
  CHECK_UNARY(square, float, 3, x *x);
  CHECK_UNARY(inv, float, 4, 1 / x);
  CHECK_UNARY(rsqrt, float, 5, 1 / std::sqrt(x));
  CHECK_UNARY(sigmoid, float, 0.5, 1 / (1 + std::exp(-x)));
  CHECK_UNARY(geluErf, float, 0.5, x * (1 + std::erf(x / std::sqrt(2.0))) / 2);
  CHECK_UNARY(asin, float, 0.5, std::asin(x));
  CHECK_UNARY(cbrt, float, 0.5, std::cbrt(x));
  CHECK_UNARY(ceil, float, 2.5, std::ceil(x));
  CHECK_UNARY(cos, float, 0.5, std::cos(x));
  CHECK_UNARY(erf, float, 0.5, std::erf(x));
  CHECK_UNARY(exp, float, 0.5, std::exp(x));
  CHECK_UNARY(exp2, float, 0.5, std::exp2(x));
  CHECK_UNARY(expm1, float, 0.5, std::expm1(x));
  CHECK_UNARY(floor, float, 2.5, std::floor(x));
  CHECK_UNARY(log, float, 0.5, std::log(x));
  CHECK_UNARY(log1p, float, 0.5, std::log1p(x));
  CHECK_UNARY(nearbyint, float, 2.5, std::nearbyint(x));
  CHECK_UNARY(round, float, 2.5, std::round(x));
  CHECK_UNARY(sin, float, 0.5, std::sin(x));
  CHECK_UNARY(sqrt, float, 0.5, std::sqrt(x));
  CHECK_UNARY(tan, float, 0.5, std::tan(x));
  CHECK_UNARY(tanh, float, 0.5, std::tanh(x));
  const Tensor in = b.floats({1, INFINITY}), out = b.of(BOOL, {0, 1});
  b.expect(isFinite(b.graph, in, b.prog), {1, 0});
  isFiniteWithOutput(b.graph, in, out, b.prog);
  b.expect(out, {1, 0});
  b.run();
}

/// Calls the eight forms of a function of x and y. The debug context rules out the overloads that take a
/// type.
#define CHECK_BINARY(name, T, first, second, oracle)                                                         \
  do {                                                                                                       \
    const T x = first, y = second;                                                                           \
    const Values want{double(oracle)};                                                                       \
    const Type type = equivalent_device_type<T>().value;                                                     \
    const Tensor tx = b.of(type, {double(x)}), ty = b.of(type, {double(y)});                                 \
    const Tensor result = popops::name(b.graph, tx, ty, b.prog, #name);                                      \
    b.expect(result, want);                                                                                  \
    b.expect(popops::name(b.graph, tx, y, b.prog, #name), want);                                             \
    b.expect(popops::name(b.graph, x, ty, b.prog, #name), want);                                             \
    const Tensor outs = b.of(result.elementType(), Values(3, !want[0]), {3, 1});                             \
    name##WithOutput(b.graph, tx, ty, outs[0], b.prog);                                                      \
    name##WithOutput(b.graph, tx, y, outs[1], b.prog);                                                       \
    name##WithOutput(b.graph, x, ty, outs[2], b.prog);                                                       \
    b.expect(outs, Values(3, want[0]));                                                                      \
    const Tensor again = b.of(type, {double(x)});                                                            \
    name##InPlace(b.graph, tx, ty, b.prog);                                                                  \
    name##InPlace(b.graph, again, y, b.prog);                                                                \
    b.expect(concat(tx, again), Values(2, want[0]));                                                         \
  } while (false)

TEST(binaryFunctions) {
  OpsBench b;
  CHECK_BINARY(add, float, 7, 2, x + y);
  CHECK_BINARY(sub, float, 7, 2, x - y);
  CHECK_BINARY(mul, unsigned, 7, 2, x *y);
  CHECK_BINARY(div, float, 7, 2, x / y);
  CHECK_BINARY(rem, int, 7, 4, x % y);
  CHECK_BINARY(pow, float, 7, 2, x *x);
  CHECK_BINARY(atan2, float, 7, 2, std::atan2(x, y));
  CHECK_BINARY(max, int, 2, 7, y);
  CHECK_BINARY(min, int, 7, 2, y);
  CHECK_BINARY(bitwiseAnd, int, 6, 3, x &y);
  CHECK_BINARY(bitwiseOr, int, 6, 3, x | y);
  CHECK_BINARY(bitwiseXor, int, 6, 3, x ^ y);
  CHECK_BINARY(bitwiseXnor, int, 6, 3, ~(x ^ y));
  CHECK_BINARY(shiftLeft, int, 6, 3, x << y);
  CHECK_BINARY(shiftRight, int, -8, 28, unsigned(x) >> y);
  CHECK_BINARY(shiftRightSignExtend, int, -8, 2, -2);
  CHECK_BINARY(logicalAnd, bool, true, false, x &&y);
  CHECK_BINARY(logicalOr, bool, false, true, x || y);
  CHECK_BINARY(eq, bool, true, false, x == y);
  CHECK_BINARY(neq, bool, false, true, x != y);
  CHECK_BINARY(gt, bool, true, false, x > y);
  CHECK_BINARY(gteq, bool, false, true, x >= y);
  CHECK_BINARY(lt, bool, false, true, x < y);
  CHECK_BINARY(lteq, bool, true, false, x <= y);
  CHECK_BINARY(varianceToInvStdDev, float, 3, 1, 0.5);
  CHECK_BINARY(invStdDevToVariance, float, 0.5, 1, 3);
  b.run();
}

TEST(ternaryFunctions) {
  OpsBench b;
  const Tensor x = b.floats({-1, 9}), low = b.floats({2, 3}), high = b.floats({4, 5}), out = b.floats({0, 0});
  const Tensor which = b.of(BOOL, {1, 0});
  b.expect(clamp(b.graph, x, low, high, b.prog), {2, 5});
  b.expect(select(b.graph, x, low, which, b.prog), {-1, 3});
  clampWithOutput(b.graph, x, low, high, out, b.prog);
  b.expect(out, {2, 5});
  selectWithOutput(b.graph, x, low, which, out, b.prog);
  b.expect(out, {-1, 3});
  clampInPlace(b.graph, x, low, high, b.prog);
  selectInPlace(b.graph, high, low, which, b.prog);
  b.expect(concat(x, high), {2, 5, 4, 3});
  b.run();
}

TEST(conversions) {
  OpsBench b;
  const Tensor x = b.floats({1.5, -3}), whole = b.of(INT, {0, 0}), again = b.of(INT, {0, 0});
  b.expect(cast(b.graph, x, INT, b.prog), {1, -3});
  castWithOutput(b.graph, x, whole, b.prog);
  b.prog.add(cast(b.graph, x, again));
  b.expect(concat(whole, again), {1, -3, 1, -3});
  const Tensor metadata = createConstantMetadataTensor(b.graph, QuarterMetadata::Format::F152, 0);
  b.expect(cast(b.graph, cast(b.graph, b.floats({1.5, 9.5}), QUARTER, metadata, b.prog), FLOAT, b.prog),
           {1.5, 10});

  const Tensor half = varianceToInvStdDev(b.graph, b.floats({3}), 1.f, b.prog);
  CHECK_EQUAL(half.elementType(), HALF);
  b.expect(invStdDevToVariance(b.graph, half, 1.f, b.prog), {3});
  b.expect(varianceToInvStdDev(b.graph, b.floats({14}), b.scalar(2), b.prog, FLOAT), {0.25});
  b.expect(invStdDevToVariance(b.graph, b.floats({0.25}), b.scalar(2), b.prog, FLOAT), {14});

  const Tensor out = createOutputForElementWiseOp(b.graph, {x}, INT);
  CHECK(out.elementType() == INT && b.graph.getTileMapping(out) == b.graph.getTileMapping(x));
  b.run();
}

template <typename Scale> void checkScaledAdds(OpsBench &b, Scale two, Scale three) {
  const Tensor a = b.of(FLOAT, Values(5, 10), {5, 1}), other = b.floats({1});
  scaledAddTo(b.graph, a[0], other, three, b.prog);
  scaledAddTo(b.graph, a[1], two, other, three, b.prog, "named", {{"optimizeForSpeed", "true"}});
  scaledAddTo(b.graph, a[2], two, other, three, b.prog, ScaledAddSpecialisation::X_MINUS_AX_PLUS_BY);
  scaledSubtractFrom(b.graph, a[3], other, three, b.prog);
  scaledSubtractFrom(b.graph, a[4], two, other, three, b.prog);
  b.expect(a, {13, 23, -7, 7, 17});
}

TEST(scaledAdds) {
  OpsBench b;
  checkScaledAdds(b, 2.f, 3.f);
  checkScaledAdds(b, b.scalar(2), b.scalar(3));
  b.run();
}

TEST(fills) {
  OpsBench b;
  const Tensor t = b.of(FLOAT, Values(16, 9), {8, 2});
  const ComputeSet cs = b.graph.addComputeSet();
  const std::vector<Interval> first{{0, 1}};
  const Graph::TileToTensorMapping second{{}, {{1, 2}}};
  zero(b.graph, t[0], b.prog);
  zero(b.graph, t[1], 2, cs);
  zero(b.graph, t[2], first, 3, cs);
  zero(b.graph, t[3], second, cs);
  fill(b.graph, t[4], b.prog, 1.5f);
  fill(b.graph, t[5], 2, cs, 2.f);
  fill(b.graph, t[6], first, 3, cs, 3.f);
  fill(b.graph, t[7], second, cs, 4.f);
  b.prog.add(program::Execute(cs));
  b.expect(t, {0, 0, 0, 0, 0, 9, 9, 0, 1.5, 1.5, 2, 2, 3, 9, 9, 4});
  b.run();
}

TEST(encodings) {
  OpsBench b;
  const Tensor labels = b.indices({1, MASKED_LABEL_CODE}), hot = b.of(FLOAT, Values(4, 9), {2, 2});
  encodeOneHot(b.graph, labels, hot, b.prog);
  b.expect(hot, {0, 1, 0, 0});
  encodeOneHot(b.graph, labels, hot, b.prog, b.scalar(5), b.scalar(-1));
  b.expect(hot, {-1, 5, -1, -1});
  const Tensor ints = b.of(INT, {0, 0});
  iota(b.graph, labels, 7u, b.prog);
  iota(b.graph, ints, -1, b.prog);
  b.expect(labels, {7, 8});
  b.expect(ints, {-1, 0});
  b.run();
}

TEST(pads) {
  OpsBench b;
  using Amounts = std::vector<std::ptrdiff_t>;
  const Tensor t = b.of(FLOAT, {1, 2, 3}, {1, 3});
  const Amounts lower{0, 2}, upper{0, -1};
  b.expect(pad(b.graph, t, lower, upper), {0, 0, 1, 2});
  b.expect(pad(b.graph, t, lower, upper, 7, padding::MappingMethod::EDGE), {7, 7, 1, 2});
  b.expect(pad(b.graph, t, lower, upper, b.scalar(8)), {8, 8, 1, 2});
  b.expect(pad(t, lower, {0, 1}, padding::Type::REFLECT), {3, 2, 1, 2, 3, 2});
  b.expect(pad(b.graph, t, -1, 2, 1, 0.5f), {2, 3, 0.5, 0.5});
  b.expect(pad(b.graph, t, -1, 2, 1, 7), {2, 3, 7, 7});
  b.expect(pad(b.graph, t, -1, 2, 1, b.scalar(8)), {2, 3, 8, 8});
  b.expect(pad(t, 0, 2, 1, padding::Type::EDGE), {1, 2, 3, 3, 3});
  b.run();
}
