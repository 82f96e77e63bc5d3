#pragma once

#include <emu/remote.hpp>

namespace poputil {

/// What the libraries throw at a bad argument. As in PopLibs, it is not a poplar_error.
struct poplibs_error : std::runtime_error {
  std::string type;

  explicit poplibs_error(const std::string &message) : std::runtime_error(message), type("poplibs_error") {}
};

} // namespace poputil
