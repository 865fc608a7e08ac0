/* Detects garbled records. Compressed data that continues a missing file unpacks by copying the wrong earlier bytes.
 * perf adds no checksum, and if all records have one size the result still looks like records, so only their contents
 * can show it. */
#pragma once

#include "vtab/import/perf/format/sample.h"

/* The state for one compressed record, whose records all come from one ring buffer. Zero-initialise. */
typedef struct {
  Origin previous;
  uint32_t reversals;
} Garbling;

/* Takes the next record, and gives true if perf cannot have written the records so far. */
bool garbling_shows(Garbling *garbling, const Recording *recording, const Record *record);
