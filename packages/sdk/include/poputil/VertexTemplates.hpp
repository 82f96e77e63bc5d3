#pragma once

#include <poplar/Type.hpp>

namespace poputil {

/// How a template's argument is spelt. Specialise this for a type of your own.
template <typename T> struct VertexTemplateToString {
  static std::string to_string(const T &value) { return std::to_string(value); }
};

namespace detail {

template <typename T, emu::Require<!std::is_convertible<T, poplar::StringRef>::value> = 0>
std::string spell(const T &value) {
  return VertexTemplateToString<T>::to_string(value);
}
inline std::string spell(poplar::StringRef text) { return text; }
inline std::string spell(const poplar::Type &type) { return type.toString(); }
template <typename T> std::string spellArgument(const T &value) { return spell(value); }
inline std::string spellArgument(bool value) { return value ? "true" : "false"; }

EMU_CACHED std::string templateVertex(const std::string &name, const std::vector<std::string> &arguments);

} // namespace detail

/// A template's name with its arguments: `templateVertex("Triad", FLOAT, 2)` is "Triad<float,2>".
template <typename... Arguments>
std::string templateVertex(const std::string &name, const Arguments &...arguments) {
  return detail::templateVertex(name, std::vector<std::string>{detail::spellArgument(arguments)...});
}

} // namespace poputil
