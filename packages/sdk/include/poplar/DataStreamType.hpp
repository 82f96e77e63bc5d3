#pragma once

#include <poplar/DataStream.hpp>
