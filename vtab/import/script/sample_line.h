/* The line that begins a sample. Any column may be absent, but perf always prints them in this order:
 *
 *     comm  pid/tid  [cpu]  misc  tod  time:  period  event:  flags  trace  addr  data_src  weight  ip sym (dso) */
#pragma once

#include "vtab/import/words.h"
#include "vtab/model/model.h"

/* An address takes 16 columns, and at least one blank sets it off. */
enum { ADDRESS_WIDTH = 17 };

typedef struct {
  Text task; /* the name and the ids together */
  Text comm;
  bool has_pid, has_tid;
  bool is_tid_in_doubt; /* the number may instead end a name, as in "worker 1" */
  bool is_aligned;      /* the columns up to the event have perf's own padding */
  int32_t pid, tid;
  uint32_t cpu; /* NO_ID if absent */
  CpuMode mode;
  int64_t ts; /* NO_VALUE if absent */
  bool has_period;
  uint64_t period;
  Text event; /* empty if absent */
  Text tail;  /* all that follows, with the blanks before it */
} SampleLine;

/* Gives false if no choice of columns could print this line. Almost any short text reads as a lone thread name, so the
 * caller must still judge whether it is a sample. */
bool sample_line_read(Text text, SampleLine *line);
