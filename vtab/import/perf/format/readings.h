/* The counter values in a sample (PERF_SAMPLE_READ). All are running totals. */
#pragma once

#include "vtab/base/bytes.h"
#include "vtab/import/perf/format/format.h"

typedef struct {
  Bytes rest;
  uint64_t format, left;
  uint64_t time_enabled, time_running; /* 0 unless the format has them */
  uint64_t value, id;                  /* of the current counter; the id is 0 unless the format has it */
} ReadingCursor;

static inline void reading_cursor_take_times(ReadingCursor *cursor) {
  if (cursor->format & READ_TIME_ENABLED) cursor->time_enabled = bytes_u64(&cursor->rest);
  if (cursor->format & READ_TIME_RUNNING) cursor->time_running = bytes_u64(&cursor->rest);
}

/* `field` is a Sample's `readings`, so its size has been checked. */
static inline ReadingCursor reading_cursor(Bytes field, uint64_t format) {
  ReadingCursor cursor = {field, format, .left = 1};
  if (format & READ_GROUP) {
    cursor.left = bytes_u64(&cursor.rest);
    reading_cursor_take_times(&cursor);
  }
  return cursor;
}

static inline bool reading_cursor_next(ReadingCursor *cursor) {
  if (!cursor->left) return false;
  cursor->left--;
  cursor->value = bytes_u64(&cursor->rest);
  if (!(cursor->format & READ_GROUP)) reading_cursor_take_times(cursor);
  if (cursor->format & READ_ID) cursor->id = bytes_u64(&cursor->rest);
  if (cursor->format & READ_LOST) bytes_skip(&cursor->rest, 8);
  return true;
}
