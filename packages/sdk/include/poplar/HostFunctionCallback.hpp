#pragma once

#include <poplar/StreamCallback.hpp>
