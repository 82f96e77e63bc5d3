// The C library's header. The functions that codelets use most get bodies, so that they are counted and checked.
#pragma once

#include_next <string.h>

#define __EMU_BODY extern inline __attribute__((always_inline, gnu_inline))

__EMU_BODY size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length]) ++length;
  return length;
}

__EMU_BODY int strcmp(const char *a, const char *b) {
  while (*a && *a == *b) ++a, ++b;
  return (unsigned char)*a - (unsigned char)*b;
}

__EMU_BODY int memcmp(const void *a, const void *b, size_t bytes) {
  const unsigned char *left = (const unsigned char *)a, *right = (const unsigned char *)b;
  for (size_t i = 0; i < bytes; ++i)
    if (left[i] != right[i]) return left[i] - right[i];
  return 0;
}

#undef __EMU_BODY
