/* perf_event_attr: how an event was opened, and so how its records are laid out. */
#pragma once

#include "vtab/base/bytes.h"

enum { MIN_ATTR_SIZE = 64 };

typedef struct {
  uint32_t type;
  uint64_t config, config1, config2;
  uint32_t exclusions;    /* the modes in which it does not count: user, kernel, host and so on */
  uint64_t sample_period; /* a rate in Hz if `freq` */
  uint64_t sample_type, read_format, branch_sample_type, sample_regs_user, sample_regs_intr;
  int32_t clockid;
  uint16_t sample_max_stack;
  uint8_t head_size, id_offset; /* in a sample, the size of the fields before its readings, and before its id */
  bool inherit, freq, sample_id_all, use_clockid, exclude_callchain_user, write_backward, enable_on_exec;
} Attr;

/* The size in bytes of one 64-bit field for each bit that is set in `mask`. */
static inline size_t fields_size(uint64_t mask) {
  size_t size = 0;
  for (; mask; mask &= mask - 1) size += 8;
  return size;
}

/* Takes an attr of any size: fields that it is too old to have are zero. */
Attr attr_parse(Bytes stored);

/* Reads a C bit field, such as an attr's flag. Its position in the word depends on the recording's byte order. */
static inline uint64_t bit_field(uint64_t word, bool swap, int position, int width) {
  bool big_endian = swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
  return word >> (big_endian ? 64 - position - width : position) & ((UINT64_C(1) << width) - 1);
}
