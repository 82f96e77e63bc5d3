#include "popops-check.hpp"

#include <popops/Cast.hpp>
#include <popops/ElementWise.hpp>
#include <popops/ExprOpUtils.hpp>
#include <poputil/exceptions.hpp>

using namespace poplar;
using namespace popops;
using namespace popops::expr;
using poputil::poplibs_error;

std::string flat(const Expr &e) {
  std::ostringstream out;
  e.print(out, 0, false);
  return out.str();
}

TEST(treesCanBeTakenApart) {
  const Any tree = Select(-_1, Cast(_20, FLOAT), _2 < 3u);
  const Expr &root = tree;
  CHECK(root.isA<TernaryOp>() && !root.isA<BinaryOp>() && !root.getAs<Const>());
  const TernaryOp &choice = *root.getAs<TernaryOp>();
  CHECK(choice.getOpType() == TernaryOpType::SELECT);
  const UnaryOp &negation = *choice.getArg0().getAs<UnaryOp>();
  CHECK(negation.getOpType() == UnaryOpType::NEGATE && negation.getArg().deepEquals(_1));
  const Cast &conversion = *choice.getArg1().getAs<Cast>();
  CHECK_EQUAL(conversion.getRHSType(), FLOAT);
  CHECK_EQUAL(conversion.getLHS().getAs<PlaceHolder>()->getIndex(), 20);
  const BinaryOp &less = *choice.getArg2().getAs<BinaryOp>();
  CHECK(less.getOpType() == BinaryOpType::LESS_THAN && deepEquals(less.getLHS(), _2));
  CHECK_EQUAL(less.getRHS().getAs<Const>()->getType(), UNSIGNED_INT);
}

TEST(treesAreValues) {
  Any first = Const(1);
  Any second = first;
  *static_cast<Expr &>(second).getAs<Const>() = Const(2);
  CHECK(deepEquals(first, Const(1)) && deepEquals(second, Const(2)));
  first = first + second;
  CHECK(static_cast<const Expr &>(first).clone()->deepEquals(Add(Const(1), Const(2))));
}

TEST(constantsKeepTheirTypes) {
  CHECK(!Const(1).deepEquals(Const(1u)) && !Const(1.f).deepEquals(1.0_half));
  CHECK(!Const(0.f).deepEquals(Const(-0.f)));
  CHECK_EQUAL(Const(2.f).printValue(), "2.f");
  CHECK_EQUAL(ConstHalf(1.5f).printValue(), "1.5");
  CHECK_EQUAL(Const(true).printValue(), "1");
  CHECK_EQUAL(Const(-9007199254740993ll).printValue(), "-9007199254740993");
  CHECK_EQUAL(Const(-3).getDataAsDouble(), -3);
  CHECK_EQUAL(Const(~0ull).getDataForUnsignedIntegral(), ~0ull);
  CHECK_THROWS(poplibs_error, "type-mismatch", Const(1).getDataForUnsignedIntegral());
}

TEST(treesHaveNamesAndText) {
  OpsBench b;
  const std::vector<Tensor> inputs{b.floats({1}), b.indices({1})};
  CHECK_EQUAL(Any(_1 * 1.5f).name(inputs), "MULTIPLYu_float_1__1z5f_d");
  CHECK_EQUAL(Abs(_1).exprName(inputs), "float_1_");
  CHECK_EQUAL(Max(_1, _2).exprName(inputs), "float_1__uint_2_");
  CHECK_EQUAL(Clamp(_1, Const(2), Const(3)).exprName(inputs), "float_1__2_3");
  CHECK_EQUAL(textOf(_1 + 2), "Add(\n  PlaceHolder(1),\n  Const(2))");
  std::ostringstream out;
  _3.print(out, 2);
  using namespace ostream_ext;
  out << UnaryOpType::COS << BinaryOpType::POWER << TernaryOpType::CLAMP;
  CHECK_EQUAL(out.str(), "  PlaceHolder(3)COSPOWERCLAMP");
  CHECK_EQUAL(poputil::toProfileValue(BinaryOpType::POWER).asString(), "POWER");
  CHECK_THROWS(poplibs_error, "invalid-index", _3.name(inputs));
}

#define CHECK_OPERATOR(symbol, name)                                                                         \
  CHECK_EQUAL(flat(_1 symbol _2), name "(PlaceHolder(1),PlaceHolder(2))");                                   \
  CHECK_EQUAL(flat(_1 symbol 2), name "(PlaceHolder(1),Const(2))");                                          \
  CHECK_EQUAL(flat(2.f symbol _1), name "(Const(2.f),PlaceHolder(1))")

TEST(operatorsBuildTrees) {
  CHECK_OPERATOR(+, "Add");
  CHECK_OPERATOR(-, "Subtract");
  CHECK_OPERATOR(*, "Multiply");
  CHECK_OPERATOR(/, "Divide");
  CHECK_OPERATOR(%, "Remainder");
  CHECK_OPERATOR(&, "BitwiseAnd");
  CHECK_OPERATOR(|, "BitwiseOr");
  CHECK_OPERATOR(^, "BitwiseXor");
  CHECK_OPERATOR(<<, "ShiftLeft");
  CHECK_OPERATOR(>>, "ShiftRight");
  CHECK_OPERATOR(&&, "LogicalAnd");
  CHECK_OPERATOR(||, "LogicalOr");
  CHECK_OPERATOR(==, "Equal");
  CHECK_OPERATOR(!=, "NotEqual");
  CHECK_OPERATOR(<, "LessThan");
  CHECK_OPERATOR(<=, "LessThanEqual");
  CHECK_OPERATOR(>, "GreaterThan");
  CHECK_OPERATOR(>=, "GreaterThanEqual");
  CHECK_EQUAL(flat(-~!_1), "Negate(BitwiseNot(LogicalNot(PlaceHolder(1))))");
}

TEST(classesNameTheirOperators) {
  const std::vector<Any> nodes{Abs(_1),
                               Asin(_1),
                               Cbrt(_1),
                               Ceil(_1),
                               Cos(_1),
                               Erf(_1),
                               Exp(_1),
                               Exp2(_1),
                               Expm1(_1),
                               Floor(_1),
                               GeluErf(_1),
                               Inv(_1),
                               IsFinite(_1),
                               IsInf(_1),
                               IsNaN(_1),
                               Log(_1),
                               Log1p(_1),
                               NearbyInt(_1),
                               Round(_1),
                               Rsqrt(_1),
                               Sigmoid(_1),
                               Signum(_1),
                               Sin(_1),
                               Sqrt(_1),
                               Square(_1),
                               Tan(_1),
                               Tanh(_1),
                               Trunc(_1),
                               Atan2(_1, _2),
                               BitwiseXnor(_1, _2),
                               InvStdDevToVariance(_1, _2),
                               Max(_1, _2),
                               Min(_1, _2),
                               Pow(_1, _2),
                               ShrSE(_1, _2),
                               VarianceToInvStdDev(_1, _2)};
  std::string names;
  for (const Any &node : nodes) {
    const std::string text = flat(node);
    names += text.substr(0, text.find('(')) + ' ';
  }
  CHECK_EQUAL(names, "Absolute Asin Cbrt Ceil Cos Erf Exponent Exponent2 ExponentMinusOne Floor GeluErf "
                     "Inverse IsFinite IsInf IsNaN Logarithm LogarithmOnePlus NearbyInt Round Rsqrt Sigmoid "
                     "Signum Sin Sqrt Square Tan Tanh Trunc Atan2 BitwiseXnor InvStdDevToVariance Maximum "
                     "Minimum Power ShiftRightSignExtend VarianceToInvStdDev ");
}

TEST(mapTakesOneExpressionOrSeveral) {
  OpsBench b;
  const Tensor x = b.floats({1, 2}), y = b.floats({10, 30}), out = b.floats({0, 0}), other = b.floats({0, 0});
  b.expect(map(b.graph, _2 - _1 * 2, {x, y}, b.prog, "named", {{"enableGenerateCodelet", "false"}}), {8, 26});
  mapWithOutput(b.graph, _2 / _1, {x, y}, out, b.prog);
  b.expect(out, {10, 15});
  const std::vector<Tensor> both = map(b.graph, {_1 + _2, _1 - _2}, {x, y}, b.prog);
  b.expect(concat(both), {11, 32, -9, -28});
  mapWithOutput(b.graph, {Any(_2), _1 * _2}, {x, y}, {out, other}, b.prog);
  b.expect(concat(out, other), {10, 30, 10, 60});
  mapInPlace(b.graph, _1 - _2, {x, y}, b.prog);
  mapInPlace(b.graph, {_2 + 1, _1 + 1}, {x, y}, b.prog);
  b.expect(concat(x, y), {11, 31, -8, -27});
  b.run();
}

TEST(mapTakesAnOperator) {
  OpsBench b;
  const Tensor x = b.floats({-1, 9}), low = b.floats({2, 3}), high = b.floats({4, 5}), out = b.floats({0, 0});
  b.expect(map(b.graph, UnaryOpType::RELU, x, b.prog), {0, 9});
  b.expect(map(b.graph, BinaryOpType::SUBTRACT, x, low, b.prog), {-3, 6});
  b.expect(map(b.graph, TernaryOpType::CLAMP, x, low, high, b.prog), {2, 5});
  mapWithOutput(b.graph, UnaryOpType::NEGATE, x, out, b.prog);
  b.expect(out, {1, -9});
  mapWithOutput(b.graph, BinaryOpType::SUBTRACT, x, low, out, b.prog);
  b.expect(out, {-3, 6});
  mapWithOutput(b.graph, TernaryOpType::CLAMP, x, low, high, out, b.prog);
  b.expect(out, {2, 5});
  mapInPlace(b.graph, TernaryOpType::CLAMP, x, low, high, b.prog);
  mapInPlace(b.graph, UnaryOpType::SQUARE, x, b.prog);
  mapInPlace(b.graph, BinaryOpType::SUBTRACT, x, low, b.prog);
  b.expect(x, {2, 22});
  b.run();
}

TEST(constantsFollowPoplibsRules) {
  OpsBench b;
  const Tensor u = b.indices({5}), x = b.floats({1.5});
  b.expect(map(b.graph, _1 + -1, {u}, b.prog), {4});
  mapInPlace(b.graph, _1 + -1, {u}, b.prog);
  mapWithOutput(b.graph, _1 + -2, {u}, u, b.prog);
  b.expect(u, {2});
  const Tensor chosen = map(b.graph, Select(Const(2.f), Const(1.f), _1 > 1), {x}, b.prog);
  CHECK_EQUAL(chosen.elementType(), FLOAT);
  b.expect(chosen, {2});
  b.expect(cast(b.graph, add(b.graph, cast(b.graph, x, HALF, b.prog), 2.0, b.prog), FLOAT, b.prog), {3.5});
  CHECK_THROWS(poplibs_error, "type-mismatch", map(b.graph, _1 + Cast(Const(1), FLOAT), {x}, b.prog));
  CHECK_THROWS(poplibs_error, "type-mismatch", add(b.graph, u, 1.5f, b.prog));
  CHECK_THROWS(poplibs_error, "type-mismatch", checkTypes(FLOAT, 1));
  CHECK_THROWS(invalid_option, "invalid-option", map(b.graph, _1, {x}, b.prog, "", {{"nonsense", "1"}}));
  b.run();
}

TEST(errorsNameTheCallingLine) {
  OpsBench b;
  const Tensor x = b.floats({1});
  const std::string here = "popops-expr.cpp:";
  const int line = __LINE__;
  const auto byOperator = [&] { map(b.graph, UnaryOpType::BITWISE_NOT, x, b.prog); };
  const auto byConstant = [&] { mul(b.graph, 2, x, b.prog); };
  CHECK_CONTAINS(thrownBy<poplibs_error>(line, byOperator), here + std::to_string(line + 1));
  CHECK_CONTAINS(thrownBy<poplibs_error>(line, byConstant), here + std::to_string(line + 2));
}
