#pragma once

#include <poplar/StringRef.hpp>
#include <poplar/exceptions.hpp>

namespace poplar {

/// Options by name. The function that is given the options checks them.
class OptionFlags {
public:
  using OptionFlag = std::pair<const StringRef, StringRef>;
  using initializer_list = std::initializer_list<OptionFlag>;
  using iterator = std::map<std::string, std::string>::const_iterator;
  using const_iterator = iterator;

  OptionFlags() {}
  OptionFlags(initializer_list list) { set(list); }

  void set(StringRef option, StringRef value) { flags[option] = value.cloneAsString(); }
  void set(initializer_list list) {
    for (const OptionFlag &flag : list)
      set(flag.first, flag.second);
  }
  StringRef at(StringRef option) const { return flags.at(option); }
  void clear() { flags.clear(); }
  iterator begin() const { return flags.begin(); }
  iterator end() const { return flags.end(); }

  friend bool operator==(const OptionFlags &a, const OptionFlags &b) { return a.flags == b.flags; }
  friend bool operator!=(const OptionFlags &a, const OptionFlags &b) { return !(a == b); }
  friend bool operator<(const OptionFlags &a, const OptionFlags &b) { return a.flags < b.flags; }

private:
  std::map<std::string, std::string> flags;
};

/// Sets the options that a JSON object holds.
void readJSON(StringRef text, OptionFlags &flags, EMU_CALLER);
inline void readJSON(std::istream &in, OptionFlags &flags, EMU_CALLER) {
  readJSON(std::string(std::istreambuf_iterator<char>(in), std::istreambuf_iterator<char>()), flags, caller);
}
/// The same, from a variable of the environment, if that is set.
inline void readJSONFromEnv(StringRef variable, OptionFlags &flags, EMU_CALLER) {
  const char *text = std::getenv(variable.cloneAsString().c_str());
  if (text && *text)
    readJSON(text, flags, caller);
}

namespace detail {
std::string optionsAsJSON(const OptionFlags &flags);
}

inline std::ostream &operator<<(std::ostream &out, const OptionFlags &flags) {
  return out << detail::optionsAsJSON(flags);
}

} // namespace poplar
