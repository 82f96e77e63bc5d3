// All the types that a vertex's fields can have.
#pragma once

#include <poplar/InOutTypes.hpp>
#include <poplar/VectorTypes.hpp>
