/* The line that begins a sample. Any column may be absent, but perf always prints them in this order:
 *
 *     comm  pid/tid  [cpu]  misc  tod  time:  period  event:  flags  trace  addr  data_src  weight  ip sym (dso) */
#pragma once

#include "vtab/import/script/words.h"
#include "vtab/model/model.h"

typedef struct {
  Text task; /* the name and the ids together */
  Text comm;
  bool has_pid, has_tid;
  bool is_tid_in_doubt; /* it may be the end of a name, as in "worker 1" */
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

/* False if no set of columns gives such a line. Much else reads as a thread's name alone, so the caller must judge. */
bool sample_line_read(Text text, SampleLine *line);

typedef struct {
  Text trace, frame; /* either may be empty */
  bool has_addr, has_data_source;
  uint64_t addr, data_source;
} SampleTail;

typedef struct {
  bool has_chain; /* then the frames are on lines of their own */
  bool is_tracepoint;
  bool is_first_column; /* the tail is the whole line */
  bool names_data;      /* a symbol may follow the data address too */
} TailForm;

SampleTail sample_tail_read(Text tail, TailForm form);

/* Cuts off the columns that perf prints after the frames, such as registers and branches. */
Text without_trailing_columns(Text text);
