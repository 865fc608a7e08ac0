#include "vtab/import/perf/format/time_conversion.h"

TimeConversion time_conversion_parse(Bytes body) {
  TimeConversion conversion = {.mask = UINT64_MAX};
  conversion.shift = bytes_u64(&body);
  conversion.multiplier = bytes_u64(&body);
  conversion.zero = bytes_u64(&body);
  if (body.failed || conversion.shift >= 64) return (TimeConversion){0};

  /* Older records end here. */
  uint64_t cycles = bytes_u64(&body);
  uint64_t mask = bytes_u64(&body);
  bytes_skip(&body, 1); /* whether `zero` is valid, without which perf writes no record */
  bool is_narrow = bytes_u8(&body);
  if (is_narrow) {
    conversion.cycles = cycles;
    conversion.mask = mask;
  }
  return conversion;
}

uint64_t time_of_cycles(const TimeConversion *conversion, uint64_t cycles) {
  cycles = conversion->cycles + ((cycles - conversion->cycles) & conversion->mask);
  uint64_t high = cycles >> conversion->shift, low = cycles - (high << conversion->shift);
  return conversion->zero + high * conversion->multiplier + (low * conversion->multiplier >> conversion->shift);
}
