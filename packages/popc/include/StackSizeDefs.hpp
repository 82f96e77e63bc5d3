// The SDK also has this header outside poplar/.
#pragma once

#include <poplar/StackSizeDefs.hpp>
