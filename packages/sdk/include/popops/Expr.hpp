#pragma once

#include <emu/numbers.hpp>
#include <poplar/Tensor.hpp>
#include <poplar/Type.hpp>
#include <poplar/TypeTraits.hpp>
#include <popops/ExprOp.hpp>

namespace popops {

namespace expr {

/// An element-wise expression, for `map`. The classes below only set and read this one's fields, so a tree is
/// plain data, which needs no server until it is used.
class Expr {
  EMU_RECORD
public:
  enum class Kind { Const, PlaceHolder, Cast, Unary, Binary, Ternary };

  virtual ~Expr() = default;
  virtual std::unique_ptr<Expr> clone() const { return std::unique_ptr<Expr>(new Expr(*this)); }

  /// Tells kinds apart, but not operators: an `Add` is a `BinaryOp`, and so is a `Mul`.
  template <typename T> bool isA() const { return kind == T::ownKind(); }
  template <typename T> T *getAs() { return isA<T>() ? static_cast<T *>(this) : nullptr; }
  template <typename T> const T *getAs() const { return isA<T>() ? static_cast<const T *>(this) : nullptr; }

  std::string name(const std::vector<poplar::Tensor> &inputs, EMU_CALLER) const;
  bool deepEquals(const Expr &other, EMU_CALLER) const;
  void print(std::ostream &out, unsigned indent = 0, bool prettyPrint = true, EMU_CALLER) const;

protected:
  explicit Expr(Kind ownKind) : kind(ownKind) {}
  Expr(const Expr &) = default;
  Expr &operator=(const Expr &) = default;

  void take(const Expr &operand) { operands.emplace_back(operand.clone()); }

  Kind kind;
  /// A constant's value, or a placeholder's index.
  emu::Number value = 0;
  /// Of a constant or a cast.
  poplar::Type type = poplar::BOOL;
  UnaryOpType unary = UnaryOpType();
  BinaryOpType binary = BinaryOpType();
  TernaryOpType ternary = TernaryOpType();
  std::vector<std::shared_ptr<const Expr>> operands;
};

bool deepEquals(const Expr &a, const Expr &b, EMU_CALLER);

inline std::ostream &operator<<(std::ostream &out, const Expr &e) {
  e.print(out, 0, true, emu::Caller::unknown());
  return out;
}

/// Holds an expression of any kind, as a value.
class Any {
  EMU_RECORD
public:
  Any(const Expr &e) : held(e.clone()) {}
  Any(const Any &other) : held(other.held->clone()) {}
  Any(Any &&) = default;
  Any &operator=(Any other) noexcept {
    held.swap(other.held);
    return *this;
  }

  operator Expr &() { return *held; }
  operator const Expr &() const { return *held; }
  std::string name(const std::vector<poplar::Tensor> &inputs, EMU_CALLER) const {
    return held->name(inputs, caller);
  }

private:
  std::shared_ptr<Expr> held;
};

namespace detail {
/// The base of T, which is one kind of node.
template <typename T, Expr::Kind nodeKind> class Node : public Expr {
public:
  static constexpr Kind ownKind() { return nodeKind; }
  std::unique_ptr<Expr> clone() const override {
    return std::unique_ptr<Expr>(new T(static_cast<const T &>(*this)));
  }

protected:
  Node() : Expr(nodeKind) {}
};

template <typename T> using RequireScalar = emu::Require<std::is_arithmetic<T>::value>;

std::string printValue(const Expr &constant, EMU_CALLER);
double getDataAsDouble(const Expr &constant, EMU_CALLER);
std::uint64_t getDataForUnsignedIntegral(const Expr &constant, EMU_CALLER);
} // namespace detail

/// A constant, which `map` converts to the type of the operand beside it.
class Const : public detail::Node<Const, Expr::Kind::Const> {
public:
  template <typename T, detail::RequireScalar<T> = 0> Const(T x) {
    value = x;
    type = poplar::equivalent_device_type<T>().value;
  }

  const poplar::Type &getType() const { return type; }
  std::string printValue(EMU_CALLER) const { return detail::printValue(*this, caller); }
  double getDataAsDouble(EMU_CALLER) const { return detail::getDataAsDouble(*this, caller); }
  std::uint64_t getDataForUnsignedIntegral(EMU_CALLER) const {
    return detail::getDataForUnsignedIntegral(*this, caller);
  }
};

class ConstHalf : public Const {
public:
  ConstHalf(float x) : Const(x) { type = poplar::HALF; }
};

inline ConstHalf operator""_half(long double x) { return ConstHalf(static_cast<float>(x)); }

/// One of the tensors that `map` is given, counting from 1.
class PlaceHolder : public detail::Node<PlaceHolder, Expr::Kind::PlaceHolder> {
public:
  PlaceHolder(unsigned index) { value = index; }

  unsigned getIndex() const { return static_cast<unsigned>(value.bits); }
};

const PlaceHolder _1 = 1;
const PlaceHolder _2 = 2;
const PlaceHolder _3 = 3;
const PlaceHolder _4 = 4;
const PlaceHolder _5 = 5;
const PlaceHolder _6 = 6;
const PlaceHolder _7 = 7;
const PlaceHolder _8 = 8;
const PlaceHolder _9 = 9;
const PlaceHolder _10 = 10;
const PlaceHolder _11 = 11;
const PlaceHolder _12 = 12;
const PlaceHolder _13 = 13;
const PlaceHolder _14 = 14;
const PlaceHolder _15 = 15;
const PlaceHolder _16 = 16;
const PlaceHolder _17 = 17;
const PlaceHolder _18 = 18;
const PlaceHolder _19 = 19;
const PlaceHolder _20 = 20;

class Cast : public detail::Node<Cast, Expr::Kind::Cast> {
public:
  Cast(const Expr &a, poplar::Type to) {
    type = to;
    take(a);
  }

  const Expr &getLHS() const { return *operands[0]; }
  const poplar::Type &getRHSType() const { return type; }
};

class UnaryOp : public detail::Node<UnaryOp, Expr::Kind::Unary> {
public:
  UnaryOp(UnaryOpType op, const Expr &a) {
    unary = op;
    take(a);
  }

  UnaryOpType getOpType() const { return unary; }
  const Expr &getArg() const { return *operands[0]; }
  std::string exprName(const std::vector<poplar::Tensor> &inputs, EMU_CALLER) const {
    return getArg().name(inputs, caller);
  }
};

class BinaryOp : public detail::Node<BinaryOp, Expr::Kind::Binary> {
public:
  BinaryOp(BinaryOpType op, const Expr &a, const Expr &b) {
    binary = op;
    take(a);
    take(b);
  }

  BinaryOpType getOpType() const { return binary; }
  const Expr &getLHS() const { return *operands[0]; }
  const Expr &getRHS() const { return *operands[1]; }
  std::string exprName(const std::vector<poplar::Tensor> &inputs, EMU_CALLER) const {
    return getLHS().name(inputs, caller) + '_' + getRHS().name(inputs, caller);
  }
};

class TernaryOp : public detail::Node<TernaryOp, Expr::Kind::Ternary> {
public:
  TernaryOp(TernaryOpType op, const Expr &a, const Expr &b, const Expr &c) {
    ternary = op;
    take(a);
    take(b);
    take(c);
  }

  TernaryOpType getOpType() const { return ternary; }
  const Expr &getArg0() const { return *operands[0]; }
  const Expr &getArg1() const { return *operands[1]; }
  const Expr &getArg2() const { return *operands[2]; }
  std::string exprName(const std::vector<poplar::Tensor> &inputs, EMU_CALLER) const {
    return getArg0().name(inputs, caller) + '_' + getArg1().name(inputs, caller) + '_' +
           getArg2().name(inputs, caller);
  }
};

#define EMU_UNARY_EXPR(Name, OP)                                                                             \
  struct Name : UnaryOp {                                                                                    \
    Name(const Expr &a) : UnaryOp(UnaryOpType::OP, a) {}                                                     \
  }
EMU_UNARY_EXPR(Abs, ABSOLUTE);
EMU_UNARY_EXPR(Asin, ASIN);
EMU_UNARY_EXPR(BitwiseNot, BITWISE_NOT);
EMU_UNARY_EXPR(Cbrt, CBRT);
EMU_UNARY_EXPR(Ceil, CEIL);
EMU_UNARY_EXPR(Cos, COS);
EMU_UNARY_EXPR(Erf, ERF);
EMU_UNARY_EXPR(Exp, EXPONENT);
EMU_UNARY_EXPR(Exp2, EXPONENT2);
EMU_UNARY_EXPR(Expm1, EXPONENT_MINUS_ONE);
EMU_UNARY_EXPR(Floor, FLOOR);
EMU_UNARY_EXPR(GeluErf, GELU_ERF);
EMU_UNARY_EXPR(Inv, INVERSE);
EMU_UNARY_EXPR(IsFinite, IS_FINITE);
EMU_UNARY_EXPR(IsInf, IS_INF);
EMU_UNARY_EXPR(IsNaN, IS_NAN);
EMU_UNARY_EXPR(Log, LOGARITHM);
EMU_UNARY_EXPR(Log1p, LOGARITHM_ONE_PLUS);
EMU_UNARY_EXPR(NearbyInt, NEARBY_INT);
EMU_UNARY_EXPR(Neg, NEGATE);
EMU_UNARY_EXPR(Not, LOGICAL_NOT);
EMU_UNARY_EXPR(Round, ROUND);
EMU_UNARY_EXPR(Rsqrt, RSQRT);
EMU_UNARY_EXPR(Sigmoid, SIGMOID);
EMU_UNARY_EXPR(Signum, SIGNUM);
EMU_UNARY_EXPR(Sin, SIN);
EMU_UNARY_EXPR(Sqrt, SQRT);
EMU_UNARY_EXPR(Square, SQUARE);
EMU_UNARY_EXPR(Tan, TAN);
EMU_UNARY_EXPR(Tanh, TANH);
EMU_UNARY_EXPR(Trunc, TRUNC);
#undef EMU_UNARY_EXPR

#define EMU_BINARY_EXPR(Name, OP)                                                                            \
  struct Name : BinaryOp {                                                                                   \
    Name(const Expr &a, const Expr &b) : BinaryOp(BinaryOpType::OP, a, b) {}                                 \
  }
EMU_BINARY_EXPR(Add, ADD);
EMU_BINARY_EXPR(And, LOGICAL_AND);
EMU_BINARY_EXPR(Atan2, ATAN2);
EMU_BINARY_EXPR(BitwiseAnd, BITWISE_AND);
EMU_BINARY_EXPR(BitwiseOr, BITWISE_OR);
EMU_BINARY_EXPR(BitwiseXnor, BITWISE_XNOR);
EMU_BINARY_EXPR(BitwiseXor, BITWISE_XOR);
EMU_BINARY_EXPR(Divide, DIVIDE);
EMU_BINARY_EXPR(Equal, EQUAL);
EMU_BINARY_EXPR(Gt, GREATER_THAN);
EMU_BINARY_EXPR(Gte, GREATER_THAN_EQUAL);
EMU_BINARY_EXPR(InvStdDevToVariance, INV_STD_DEV_TO_VARIANCE);
EMU_BINARY_EXPR(Lt, LESS_THAN);
EMU_BINARY_EXPR(Lte, LESS_THAN_EQUAL);
EMU_BINARY_EXPR(Max, MAXIMUM);
EMU_BINARY_EXPR(Min, MINIMUM);
EMU_BINARY_EXPR(Mul, MULTIPLY);
EMU_BINARY_EXPR(NotEqual, NOT_EQUAL);
EMU_BINARY_EXPR(Or, LOGICAL_OR);
EMU_BINARY_EXPR(Pow, POWER);
EMU_BINARY_EXPR(Rem, REMAINDER);
EMU_BINARY_EXPR(Shl, SHIFT_LEFT);
EMU_BINARY_EXPR(Shr, SHIFT_RIGHT);
EMU_BINARY_EXPR(ShrSE, SHIFT_RIGHT_SIGN_EXTEND);
EMU_BINARY_EXPR(Sub, SUBTRACT);
EMU_BINARY_EXPR(VarianceToInvStdDev, VARIANCE_TO_INV_STD_DEV);
#undef EMU_BINARY_EXPR

/// `a`, raised to at least `b` and then lowered to at most `c`.
struct Clamp : TernaryOp {
  Clamp(const Expr &a, const Expr &b, const Expr &c) : TernaryOp(TernaryOpType::CLAMP, a, b, c) {}
};

/// `a` where `c` is true, and `b` elsewhere.
struct Select : TernaryOp {
  Select(const Expr &a, const Expr &b, const Expr &c) : TernaryOp(TernaryOpType::SELECT, a, b, c) {}
};

inline Neg operator-(const Expr &a) { return Neg(a); }
inline Not operator!(const Expr &a) { return Not(a); }
inline BitwiseNot operator~(const Expr &a) { return BitwiseNot(a); }

#define EMU_EXPR_OPERATOR(Name, symbol)                                                                      \
  inline Name operator symbol(const Expr &a, const Expr &b) { return Name(a, b); }                           \
  template <typename T, detail::RequireScalar<T> = 0> Name operator symbol(const Expr &a, const T &b) {      \
    return Name(a, Const(b));                                                                                \
  }                                                                                                          \
  template <typename T, detail::RequireScalar<T> = 0> Name operator symbol(const T &a, const Expr &b) {      \
    return Name(Const(a), b);                                                                                \
  }
EMU_EXPR_OPERATOR(Add, +)
EMU_EXPR_OPERATOR(Sub, -)
EMU_EXPR_OPERATOR(Mul, *)
EMU_EXPR_OPERATOR(Divide, /)
EMU_EXPR_OPERATOR(Rem, %)
EMU_EXPR_OPERATOR(BitwiseAnd, &)
EMU_EXPR_OPERATOR(BitwiseOr, |)
EMU_EXPR_OPERATOR(BitwiseXor, ^)
EMU_EXPR_OPERATOR(Shl, <<)
EMU_EXPR_OPERATOR(Shr, >>)
EMU_EXPR_OPERATOR(And, &&)
EMU_EXPR_OPERATOR(Or, ||)
EMU_EXPR_OPERATOR(Equal, ==)
EMU_EXPR_OPERATOR(NotEqual, !=)
EMU_EXPR_OPERATOR(Lt, <)
EMU_EXPR_OPERATOR(Lte, <=)
EMU_EXPR_OPERATOR(Gt, >)
EMU_EXPR_OPERATOR(Gte, >=)
#undef EMU_EXPR_OPERATOR

} // namespace expr

} // namespace popops
