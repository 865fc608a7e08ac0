/* Hot streams: samples added up by the path that led to them. Needs STAGE_SYMBOLS, and BY_LINE STAGE_LINES. */
#pragma once

#include "vtab/profile/branches.h"
#include "vtab/profile/stack.h"
#include "vtab/profile/tally.h"

typedef enum { BY_LINE, BY_FUNCTION_ONLY } StreamDetail;

typedef struct {
  Tally tally;
  Weight event_period;
  double cycles; /* the average, or NaN */
  Key key;       /* of its steps */
  uint32_t event, rank;
  uint32_t sample; /* one that has it */
} Stream;

typedef struct {
  Branch branch;
  bool is_first; /* with its source */
} HistoryEntry;

/* Start with `profile` and `detail` set. */
typedef struct {
  const Profile *profile;
  StreamDetail detail;
  const Map *module_numbers; /* by pooled name; if given, they stand for the modules in keys */
  ARRAY(Stream) list;        /* by event, then rank */
  ARRAY(HistoryEntry) history;
} Streams;

/* The caller frees the streams whatever happens. */
int streams_build(Streams *streams, const Selection *selection, Job *job);
void streams_free(Streams *streams);

static inline bool event_has_history(const Event *event) {
  return event->attr->sample_type & SAMPLE_BRANCH_STACK && !(event->attr->branch_sample_type & BRANCH_CALL_STACK);
}

/* What a step shows in place of a line. */
uint64_t stream_offset(const Profile *profile, const Frame *frame);
int stream_append_step(const Streams *streams, StackWalk walk, Buffer *text);

/* Whether the stream is a branch history rather than a stack. */
bool stream_has_branches(const Streams *streams, const Stream *stream);

/* Replaces `text` with the steps, oldest first, joined by ';'. */
int stream_text(Streams *streams, const Stream *stream, Buffer *text);
