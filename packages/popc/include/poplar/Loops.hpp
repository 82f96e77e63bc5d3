// rptsize_t, the type of a count that fits the IPU's hardware loops.
#pragma once

#include <ipudef.h>
