/* Adds to a transcript. Most lines repeat, so each is looked up by its hash, and only a new one is taken apart. */
#pragma once

#include "vtab/import/script/frame_line.h"
#include "vtab/import/script/sample_tail.h"
#include "vtab/import/script/transcript.h"

/* Start with only the first two set. */
typedef struct {
  Transcript *transcript;
  Strings *strings;
  Map events, tasks, places, frames, stacks, details;
  bool has_modules; /* some frame had that column */
  Buffer scratch;
} Collector;

/* The first line of an event says which columns it has. */
int collect_event(Collector *collector, const SampleLine *line, uint32_t *event);
int collect_task(Collector *collector, const SampleLine *line, uint32_t *task);

/* *frame is NO_ID if the text is not one. */
int collect_frame(Collector *collector, Text text, uint32_t *frame);

/* Replaces *frame with one that has the source line. */
int collect_source(Collector *collector, const SourceNote *note, uint32_t *frame);

/* These two give NO_ID if there is nothing to keep. */
int collect_stack(Collector *collector, const IdArray *frames, uint32_t *stack);
int collect_details(Collector *collector, const SampleTail *tail, CpuMode mode, uint32_t *details);

void collector_free(Collector *collector);
