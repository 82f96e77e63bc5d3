// `half`, with the standard library's mathematics and limits.
#pragma once

#include <cmath>
#include <ipudef.h>
#include <type_traits>

namespace poplar {
using ::half;
}

// <cstdlib> may have taken the C library's overloads into std before there was one for halves.
namespace std {
using __emu::halves::abs;
}
