#pragma once

#include <poplar/FieldTypes.hpp>
