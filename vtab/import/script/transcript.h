/* A transcript holds all that a text of perf script says, with each distinct thread, frame and stack kept once. The
 * events are known only at the end of the text, so all of it is read into the transcript while the file is described.
 * The transcript goes into the model later, with the contents. */
#pragma once

#include "vtab/import/lines.h"
#include "vtab/import/script/header.h"
#include "vtab/import/script/sample_line.h"

typedef struct {
  const char *name; /* NULL without that column */
  bool has_times, has_periods, is_tracepoint, names_data;
  uint32_t id; /* in the model */
} PrintedEvent;

/* A thread under one of its names. */
typedef struct {
  const char *comm;
  /* The name with the number after it, for use if the text turns out to have no tids. NULL if the tid is certain. */
  const char *whole;
  int32_t pid, tid;
  bool has_pid, has_tid;
  uint32_t last_sample;
} PrintedTask;

/* A function of a module. */
typedef struct {
  NamedModule module;
  const char *name, *symbol;
} PrintedPlace;

typedef struct {
  uint64_t address;
  const char *file;
  uint32_t place, line;
  bool is_inlined;
} PrintedFrame;

/* Its frames, innermost first, are in Transcript.stack_frames. */
typedef struct {
  uint32_t first, count;
} PrintedStack;

typedef struct {
  int64_t ts;
  uint64_t period;
  uint32_t task, stack; /* the stack may be NO_ID */
  uint32_t details;     /* NO_ID for most samples */
  uint16_t event, cpu;
} PrintedSample;

typedef struct {
  uint64_t addr, data_source;
  const uint8_t *json;
  uint32_t json_size;
  bool has_addr, has_data_source;
  uint8_t mode;
} PrintedDetails;

/* Zero-initialise to start empty. */
typedef struct {
  Header header;
  ARRAY(PrintedEvent) events;
  ARRAY(PrintedTask) tasks;
  ARRAY(PrintedPlace) places;
  ARRAY(PrintedFrame) frames;
  ARRAY(PrintedStack) stacks;
  IdColumn stack_frames;
  CHUNKED(PrintedSample) samples;
  CHUNKED(PrintedDetails) details;
  Arena json;
  Map pid_by_tid;      /* from --show-task-events; 0 for a tid that was in several processes */
  bool has_bare_names; /* some thread has a name and no tid */
  bool has_switches;   /* from --show-switch-events */
  uint64_t lost;       /* from --show-lost-events */
  SkippedLines skipped;
  uint32_t file;
} Transcript;

/* Reads the whole text (parser.c). */
int transcript_read(Transcript *transcript, const Input *input, const Import *import);

/* Adds the events to the model, and sets their `id` (events.c). */
int transcript_add_events(Transcript *transcript, const Input *input, const Import *import);

/* Adds threads and processes to the model, and fills `contexts` with a context for each task (tasks.c). */
int transcript_add_tasks(const Transcript *transcript, const Import *import, uint32_t *contexts);

/* Adds frames and callsites to the model, and fills `callsites` with a callsite for each stack (stacks.c). */
int transcript_add_stacks(const Transcript *transcript, const Import *import, uint32_t *callsites);
