/* Adds up samples by stream: the path that led to a sample, which is its branch history if it has one and otherwise its
 * stack. BY_LINE needs the lines to be built. */
#pragma once

#include "vtab/analysis/folding.h"
#include "vtab/analysis/tally.h"
#include "vtab/model/branches.h"

typedef enum { BY_LINE, BY_FUNCTION_ONLY } StreamDetail;

typedef struct {
  Tally tally;
  Weight event_period;
  double cycles; /* the average, or NaN */
  Key key;       /* of its steps */
  uint32_t event, rank;
  uint32_t sample; /* any sample of this stream */
} Stream;

typedef struct {
  Branch branch;
  bool is_first; /* no earlier entry has the same source address */
} HistoryEntry;

/* Start with the first three fields set. */
typedef struct {
  const Stacks *stacks;
  const Shown *shown;
  StreamDetail detail;
  const Map *module_numbers; /* optional; by pooled name, the numbers that replace module names in keys */
  const Folding *folding;    /* set if `stacks` belongs to a folding, which rules out a selection */
  ARRAY(Stream) list;        /* by event, then rank */
  ARRAY(HistoryEntry) history;
} Streams;

/* The caller frees the streams whatever happens. */
int streams_build(Streams *streams, const Selection *selection, Job *job);
void streams_free(Streams *streams);

/* Gives the offset that a step shows when it has no source line. */
uint64_t stream_offset(const Model *model, uint32_t frame);
int stream_append_step(const Streams *streams, StackWalk walk, Buffer *text);

/* Whether the stream is a branch history rather than a stack. */
bool stream_has_branches(const Streams *streams, const Stream *stream);

/* Replaces `text` with the steps, oldest first, joined by ';'. */
int stream_text(Streams *streams, const Stream *stream, Buffer *text);
