/* Reads the tail of a sample's first line, which is all that follows the event. It may hold a tracepoint's text, a data
 * address, a data source and the sampled frame. */
#pragma once

#include "vtab/import/words.h"

typedef struct {
  Text trace, frame; /* either may be empty */
  bool has_addr, has_data_source;
  uint64_t addr, data_source;
} SampleTail;

/* What must be known of a sample to read its tail. */
typedef struct {
  bool has_chain; /* then the frames are on lines of their own */
  bool is_tracepoint;
  bool is_first_column; /* the tail is the whole line */
  bool names_data;      /* perf may print a symbol after the data address too */
} TailForm;

SampleTail sample_tail_read(Text tail, TailForm form);

/* Cuts off the columns that perf prints after the frames, such as registers and branches. */
Text without_trailing_columns(Text text);
