/* If a tracepoint was recorded as several events, each firing gives a sample for each of them. This tells the repeats
 * from the first sample. */
#pragma once

#include "vtab/base/array.h"
#include "vtab/base/map.h"

/* What one sample says about a firing. The last five fields are equal in all samples of one firing. */
typedef struct {
  int64_t ts;
  uint32_t sample, event;
  uint32_t current, target;
  uint16_t cpu, state;
  uint8_t tracepoint;
} Sighting;

typedef struct {
  Sighting first;
  uint64_t events; /* a bit for each event that has reported the firing */
} Firing;

/* Zero-initialise. The scheduler fires with interrupts off, so only the last firing on a CPU can be repeated. */
typedef struct {
  ARRAY(Firing) firings;
  Map firing_by_source;
} Repeats;

/* Sets *first to the first sample of the same firing, which may be this one. */
int repeats_find_first(Repeats *repeats, Sighting sighting, uint32_t *first);
void repeats_free(Repeats *repeats);
