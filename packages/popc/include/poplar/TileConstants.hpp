// Facts about a tile.
#pragma once

#include <arch/gc_tile_defines.h>

// The width of each stride that is packed into one register.
#define NUM_STRIDE_BITS 10

// For a vertex class whose state a worker reads in words.
#define WORKER_ALIGN __attribute__((aligned(4)))
