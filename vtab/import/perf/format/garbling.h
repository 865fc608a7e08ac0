/* Compressed data that goes on from a missing file copies from the wrong bytes. perf adds no checksum, and where all
 * records have one size the result still looks like records, so only their contents can show it. */
#pragma once

#include "vtab/import/perf/format/sample.h"

/* Of the records in one compressed record, which are those of one ring buffer. Zero-initialise. */
typedef struct {
  Origin previous;
  uint32_t reversals;
} Garbling;

/* Takes the next record, and says whether perf cannot have written those so far. */
bool garbling_shows(Garbling *garbling, const Recording *recording, const Record *record);
