// Codelets have a header of this name too, which this one must not hide.
#ifdef __POPC__
#include_next <poplar/IeeeHalf.hpp>
#else
#include <poplar/TypeConversion.hpp>
#endif
