#pragma once

#include <poplar/Tensor.hpp>
