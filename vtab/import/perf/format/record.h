/* One record of a recording, and the event that it belongs to. */
#pragma once

#include "vtab/import/perf/format/recording.h"

enum { UNKNOWN_EVENT = MAX_EVENTS };

typedef struct {
  uint32_t type;
  uint16_t misc;
  uint16_t event; /* for the kernel's records, an index into the recording's events, or UNKNOWN_EVENT */
  Bytes body;
  uint64_t offset; /* in its file; for an unpacked record, that of the compressed one */
} Record;

/* The model numbers the modes as the kernel does. */
static inline CpuMode record_mode(const Record *record) {
  return (record->misc & MISC_CPU_MODE) < MODE_COUNT ? record->misc & MISC_CPU_MODE : MODE_UNKNOWN;
}

/* Sets the record's `event`. Call this for all records in order, since some of them introduce further event ids. */
int record_find_event(Recording *recording, Record *record);

/* Reports a record that is too short for its fields. */
int record_damaged(Recording *recording, const Record *record, Job *job);
