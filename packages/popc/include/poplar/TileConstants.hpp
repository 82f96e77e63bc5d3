// Facts about a tile of an ipu2.
#pragma once

#define CTXT_WORKERS 6
#define TMEM_REGION0_BASE_ADDR 0x4c000
#define TMEM_BASE_ADDR TMEM_REGION0_BASE_ADDR
#define TMEM_SIZE (624 * 1024)
#define TMEM_ELEMSIZE 16384
