/* Pairs the samples of a begin event with those of an end event, to make spans. */
#pragma once

#include "vtab/analysis/span/span_key.h"

/* One of the two samples may be NO_ID. */
typedef struct {
  uint32_t begin, end;
  uint32_t depth;
  uint32_t outer; /* the span that it is nested in, or NO_ID */
} Span;

/* In the order of their first samples. */
typedef CHUNKED(Span) Spans;

/* `begin` and `end` are different events. The caller frees the spans whatever happens. */
int spans_pair(Spans *spans, const Model *model, uint32_t begin, uint32_t end, SpanKey *key, Job *job);

static inline uint32_t span_first_sample(const Span *span) { return MIN(span->begin, span->end); }
