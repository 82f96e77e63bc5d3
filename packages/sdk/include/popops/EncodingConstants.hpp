#pragma once

/// An index that `encodeOneHot` turns into a row with nothing set.
#define MASKED_LABEL_CODE 0xffffffffu
/// The least normal float and the least half, which keep a logarithm finite.
#define EPS_LOG_N_FLOAT 1.17549435e-38f
#define EPS_LOG_N_HALF 5.9605e-8f
