// Hints for Poplar's analysis of stack sizes. A vertex here has more stack than a tile has memory.
#pragma once

#define DEF_STACK_USAGE(...)
#define DEF_FUNC_CALL_PTRS(...)
