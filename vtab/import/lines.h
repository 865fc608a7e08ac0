/* Reads the lines of a profile in text, a block at a time. LF, CRLF and a byte order mark all give the same lines. */
#pragma once

#include "vtab/import/importer.h"

/* Tests set it lower, so that small files cross the borders of blocks. */
#ifndef LINES_BLOCK_SIZE
#define LINES_BLOCK_SIZE (256 << 10)
#endif

enum { MAX_LINE_LENGTH = 64 << 20 };

/* The lines that salvage=1 left out. It needs no freeing, and may be kept until the contents are read. */
typedef struct {
  uint64_t count, first;
  const char *cause; /* of the first; pooled */
} SkippedLines;

/* A reader of lines. Start with only `input`, which must be open, and `import` set. */
typedef struct {
  const Input *input;
  const Import *import;

  /* The current line, without its line break and with a NUL at `length`. It may be changed until the next call. */
  char *text; /* NULL at the end */
  uint32_t length;
  uint64_t number; /* from 1 */
  bool is_cut;     /* it ended with the file, not with a line break */

  SkippedLines skipped;

  Buffer window;
  uint32_t next;   /* in the window */
  uint64_t offset; /* in the file, of the window's end */
} TextLines;

/* Moves to the next line. A line that is too long or holds a NUL goes to lines_reject, and the caller never sees it. */
int lines_next(TextLines *lines);

/* Gives the error "cannot read line N of 'PATH': CAUSE; REMEDY, or ...". With salvage=1 it notes the line instead, and
 * gives SQLITE_OK. */
int lines_reject(TextLines *lines, const char *cause, const char *remedy);

/* Like lines_reject, for the earlier line with this number. */
int lines_reject_at(TextLines *lines, uint64_t number, const char *cause, const char *remedy);

void lines_close(TextLines *lines);

/* Adds a row to perf_health if any line was left out. */
int lines_report_skipped(const SkippedLines *skipped, const Input *input, Builder *builder);
