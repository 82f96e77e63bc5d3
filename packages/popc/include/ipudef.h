// The IPU's scalar and vector types.
#pragma once

typedef __fp16 half;
typedef unsigned short rptsize_t;

// The IPU's widest load needs 8 bytes of alignment, so no vector asks for more.
#define __EMU_VECTOR(name, T, lanes) \
  typedef T name##lanes __attribute__((vector_size(lanes * sizeof(T)), aligned(lanes * sizeof(T) < 8 ? lanes * sizeof(T) : 8)));
#define __EMU_VECTORS(name, T) __EMU_VECTOR(name, T, 2) __EMU_VECTOR(name, T, 4)

__EMU_VECTORS(half, half)
__EMU_VECTOR(half, half, 8)
__EMU_VECTORS(float, float)
__EMU_VECTORS(char, char)
__EMU_VECTORS(uchar, unsigned char)
__EMU_VECTORS(short, short)
__EMU_VECTORS(ushort, unsigned short)
__EMU_VECTORS(int, int)
__EMU_VECTORS(uint, unsigned)
__EMU_VECTORS(long, long)

#undef __EMU_VECTORS
#undef __EMU_VECTOR
