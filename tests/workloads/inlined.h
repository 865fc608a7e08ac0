/* Two levels of functions that are always inlined. */
#pragma once

#include <stdint.h>

__attribute__((always_inline)) static inline uint64_t mix(uint64_t value) {
  return (value ^ value >> 7) * 0x9e3779b97f4a7c15 + 1;
}

__attribute__((always_inline)) static inline uint64_t stir(uint64_t value, int rounds) {
  for (int i = 0; i < rounds; i++) value = mix(value);
  return value;
}
