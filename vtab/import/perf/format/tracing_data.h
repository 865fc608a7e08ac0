/* perf's tracing data, which has the text of each tracepoint's format file. */
#pragma once

#include "vtab/model/trace_format.h"

/* Zero-initialise to start empty. */
typedef struct {
  ARRAY(TraceFormat) formats;
  Map by_id;
} TraceFormats;

/* Adds the formats in the data. Leaves *data failed if it is damaged. */
int trace_formats_parse(TraceFormats *formats, Bytes *data, Strings *strings);
void trace_formats_free(TraceFormats *formats);

/* NULL if there is none. */
const TraceFormat *trace_format_find(const TraceFormats *formats, uint64_t id);
