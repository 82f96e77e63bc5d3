// printf, puts and putchar. The engine shows each line with its tile, when the compute set ends.
#pragma once

#include <stdio.h>
