/* Adds events, threads, frames and stacks to a transcript, each only once. Most lines repeat, so each is looked up by
 * its hash, and only a new line is parsed. Each function sets its last argument to an index into the transcript. */
#pragma once

#include "vtab/import/script/frame_line.h"
#include "vtab/import/script/sample_tail.h"
#include "vtab/import/script/transcript.h"

/* Start with only `transcript` and `strings` set. */
typedef struct {
  Transcript *transcript;
  Strings *strings;
  Map events, tasks, places, frames, stacks, details;
  bool has_modules; /* some frame was printed with its module */
  Buffer scratch;
} Collector;

/* An event's first sample decides which columns the event has. */
int collect_event(Collector *collector, const SampleLine *line, uint32_t *event);
int collect_task(Collector *collector, const SampleLine *line, uint32_t *task);

/* Sets *frame to NO_ID if the text is not a frame. */
int collect_frame(Collector *collector, Text text, uint32_t *frame);

/* Replaces *frame with a copy that has the source line. */
int collect_source(Collector *collector, const SourceNote *note, uint32_t *frame);

/* These two give NO_ID if there is nothing to keep. */
int collect_stack(Collector *collector, const IdArray *frames, uint32_t *stack);
int collect_details(Collector *collector, const SampleTail *tail, CpuMode mode, uint32_t *details);

void collector_free(Collector *collector);
