// The records of library calls, which reach the profile with all that the calls made.
#pragma once

#include <poplar/Graph.hpp>

namespace poputil {

/// How an argument appears in the profile. Specialise this for a type of your own.
template <typename T> poplar::ProfileValue toProfileValue(const T &value);

namespace detail {
poplar::ProfileValue toProfileValue(const emu::Remote &object);
poplar::ProfileValue toProfileValue(const poplar::OptionFlags &options);
} // namespace detail

#define EMU_PROFILE_VALUE(T, expression)                                                                     \
  template <> inline poplar::ProfileValue toProfileValue(const T &value) { return expression; }

EMU_PROFILE_VALUE(bool, value)
EMU_PROFILE_VALUE(unsigned char, value)
EMU_PROFILE_VALUE(int, value)
EMU_PROFILE_VALUE(unsigned, value)
EMU_PROFILE_VALUE(long, value)
EMU_PROFILE_VALUE(unsigned long, value)
EMU_PROFILE_VALUE(long long, value)
EMU_PROFILE_VALUE(unsigned long long, value)
EMU_PROFILE_VALUE(float, value)
EMU_PROFILE_VALUE(double, value)
EMU_PROFILE_VALUE(std::string, value)
EMU_PROFILE_VALUE(poplar::ProfileValue, value)
EMU_PROFILE_VALUE(poplar::Type, value.toString().cloneAsString())
EMU_PROFILE_VALUE(poplar::TensorCloneMethod, poplar::toString(value))
EMU_PROFILE_VALUE(poplar::OptionFlags, detail::toProfileValue(value))
EMU_PROFILE_VALUE(poplar::Tensor, detail::toProfileValue(value))
EMU_PROFILE_VALUE(poplar::ComputeSet, detail::toProfileValue(value))
EMU_PROFILE_VALUE(poplar::program::Program, detail::toProfileValue(value))
EMU_PROFILE_VALUE(poplar::program::Sequence, detail::toProfileValue(value))
EMU_PROFILE_VALUE(poplar::program::Copy, detail::toProfileValue(value))

inline poplar::ProfileValue toProfileValue(const char *text) { return text; }
template <typename T> poplar::ProfileValue toProfileValue(T *const &pointer);
template <typename T> poplar::ProfileValue toProfileValue(const std::vector<T> &items);
template <typename T> poplar::ProfileValue toProfileValue(const poplar::ArrayRef<T> &items);
template <typename T, std::size_t N> poplar::ProfileValue toProfileValue(const std::array<T, N> &items);
template <typename A, typename B> poplar::ProfileValue toProfileValue(const std::pair<A, B> &pair);

namespace detail {
template <typename List> poplar::ProfileValue listValue(const List &items) {
  poplar::ProfileValue::Vector values;
  for (auto item = items.begin(); item != items.end(); ++item)
    values.push_back(poputil::toProfileValue(static_cast<const typename List::value_type &>(*item)));
  return values;
}
} // namespace detail

template <typename T> poplar::ProfileValue toProfileValue(T *const &pointer) {
  return pointer ? poputil::toProfileValue(*pointer) : poplar::ProfileValue("<nullptr>");
}
template <typename T> poplar::ProfileValue toProfileValue(const std::vector<T> &items) {
  return detail::listValue(items);
}
template <typename T> poplar::ProfileValue toProfileValue(const poplar::ArrayRef<T> &items) {
  return detail::listValue(items);
}
template <typename T, std::size_t N> poplar::ProfileValue toProfileValue(const std::array<T, N> &items) {
  return detail::listValue(items);
}
template <typename A, typename B> poplar::ProfileValue toProfileValue(const std::pair<A, B> &pair) {
  return poplar::ProfileValue::Vector{poputil::toProfileValue(pair.first),
                                      poputil::toProfileValue(pair.second)};
}

/// One argument of a call, by name.
class ArgType {
  EMU_RECORD
public:
  ArgType(const std::string &name, const poplar::ProfileValue &value) : n(name), pv(value) {}
  ArgType(const std::pair<std::string, const poplar::ProfileValue> &pair) : n(pair.first), pv(pair.second) {}

  std::string n;
  poplar::ProfileValue pv;
};

class OpDebugInfo : public poplar::DebugInfo {
public:
  explicit OpDebugInfo(emu::Slot &slot) : DebugInfo(slot) {}
  OpDebugInfo(const poplar::DebugContext &debugContext, std::string api);

  void add(std::string name, const std::vector<ArgType> &args, EMU_CALLER);
  void add(std::string name, poplar::ProfileValue value, EMU_CALLER) { setValue(name, value, caller); }
};

/// The record of one library call. Pass `{info, "name"}` as the debug context of all that the call adds.
class PoplibsOpDebugInfo : public OpDebugInfo {
public:
  explicit PoplibsOpDebugInfo(emu::Slot &slot) : OpDebugInfo(slot) {}
  PoplibsOpDebugInfo(const poplar::DebugContext &debugContext, const std::vector<ArgType> &args = {},
                     const std::string &api = __builtin_FUNCTION());

  void addOutput(const poplar::Tensor &output, EMU_CALLER);
  void addOutputs(const std::vector<ArgType> &outputs, EMU_CALLER);
};

namespace detail {

/// Pairs each of a macro's arguments with its text.
struct ArgumentNames {
  template <typename... T> std::vector<ArgType> operator()(const T &...values) {
    return std::vector<ArgType>{ArgType(next(), poputil::toProfileValue(values))...};
  }

  std::string next() {
    std::string name;
    for (int depth = 0; *text && (*text != ',' || depth > 0); name += *text++)
      depth += (*text == '(') - (*text == ')');
    text += std::strspn(text, ", ");
    return name;
  }

  const char *text;
};

} // namespace detail
} // namespace poputil

/// The arguments of a PoplibsOpDebugInfo, each named as it is written here.
#define DI_ARGS(...) (::poputil::detail::ArgumentNames{#__VA_ARGS__}(__VA_ARGS__))
