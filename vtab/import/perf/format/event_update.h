/* EVENT_UPDATE records, each of which adds one fact to an event's attr. */
#pragma once

#include "vtab/import/perf/format/record.h"

enum { UPDATE_UNIT, UPDATE_SCALE, UPDATE_NAME, UPDATE_CPUS };

typedef struct {
  uint64_t kind;
  uint32_t event; /* its place in the recording's events, or NO_ID */
  Bytes content;
} EventUpdate;

EventUpdate event_update_parse(const Recording *recording, Bytes body);

/* Gives the event its name, unit or scale. */
int event_update_apply(Recording *recording, const Record *record, Job *job);
