/* The record TIME_CONV: how the CPU's cycle counter relates to the samples' clock. */
#pragma once

#include "vtab/base/bytes.h"

typedef struct {
  uint64_t shift, multiplier, zero; /* the multiplier is 0 if the recording has no such record */
  uint64_t cycles, mask;            /* a counter narrower than 64 bits counts on from `cycles` */
} TimeConversion;

TimeConversion time_conversion_parse(Bytes body);

/* In nanoseconds. */
uint64_t time_of_cycles(const TimeConversion *conversion, uint64_t cycles);
