/* A recording as columns in time order. It is built in stages, each on first use. All text is in `strings`. */
#pragma once

#include "vtab/profile/counters.h"
#include "vtab/profile/options.h"
#include "vtab/profile/payloads.h"
#include "vtab/reader/recording.h"
#include "vtab/sched/schedule.h"
#include "vtab/symbols/source_lines.h"
#include "vtab/unwind/unwind_error.h"

enum { MAX_SAMPLES = 250 * 1000 * 1000, NO_CPU = UINT16_MAX, IDLE_TASK = 0 };

/* The kernel writes this for the ids of a task in the last stage of its exit. */
enum { EXITED_TID = -1 };

/* Each stage needs the one that its comment names first. */
typedef enum {
  STAGE_NONE,
  STAGE_EVENTS,           /* the header: `recording`, `events` */
  STAGE_SAMPLES,          /* events; the records: `samples` down to `anomalies` */
  STAGE_COUNTERS,         /* samples; `counters` */
  STAGE_SHOWN,            /* samples; `shown`, and the events' totals */
  STAGE_FUNCTIONS,        /* shown; `functions`, and each frame's */
  STAGE_LINES,            /* functions; `source_lines` */
  STAGE_SYMBOLS,          /* functions, and with inlines lines: all that a stack needs */
  STAGE_SCHEDULE,         /* samples; `schedule`, and the last of `threads` */
  STAGE_STATES_BY_THREAD, /* schedule */
  STAGE_COUNT,
} Stage;

typedef struct {
  const Attr *attr;
  const char *label, *name, *column_name, *cgroup;
  const char *identity; /* what it counts, in words that are the same on any machine; saved files keep it */
  uint32_t column;      /* the first event with this column name */
  uint32_t group;
  bool is_leader;
  bool is_read; /* samples may hold its value */
  int64_t samples;
  Weight total_period;
  int64_t throttles;
} Event;

/* One array per field. Those of 64 bits but `ts` are NULL when no event records them. */
typedef struct {
  uint32_t count;
  int64_t *ts;
  uint32_t *context, *callsite;
  uint16_t *event, *cpu;
  uint8_t *mode;
  uint64_t *period, *addr, *weight, *cgroup;
  uint64_t *kernel_id;   /* only where readings have no ids of their own */
  uint8_t *unwind_error; /* only where stacks were recorded */
  Payloads branches;
  Payloads raw;      /* of tracepoints */
  Payloads readings; /* until STAGE_COUNTERS */
} Samples;

/* What was true of a thread at the moment of a sample. Most samples share their predecessor's. */
typedef struct {
  uint32_t utid;
  uint32_t user_space, jit_space, kernel_space; /* meaningful during the load only */
  const char *comm;
} Context;

typedef struct {
  int32_t tid;
  uint32_t upid;    /* NO_ID if only the scheduler's events name it */
  const char *name; /* the last */
  int64_t start_ts, end_ts;
  int64_t owner_since;     /* when the tid became this thread's */
  uint32_t previous_owner; /* the utid that had the tid before */
} Thread;

typedef struct {
  int32_t pid;
  uint32_t parent_upid;
  const char *name;
  int64_t start_ts, end_ts;
  uint32_t space, jit_space; /* meaningful during the load only */
} Process;

typedef struct {
  uint64_t rel_pc; /* the file offset, or the address where there is no file; in a caller, that of the call */
  uint32_t mapping, function;
} Frame;

/* A node of the tree of stacks. A parent's id is below its children's. */
typedef struct {
  uint32_t parent, frame, depth;
} Callsite;

/* A symbol, or all that is unresolved in a module. */
typedef struct {
  const char *name; /* NULL if unresolved */
  const char *module, *file, *symbol;
  const char *step; /* as it stands in a stack's text */
  uint32_t step_size;
  uint32_t namesake; /* the first function with the same name and module */
} Function;

typedef struct {
  uint64_t id;
  const char *path;
} Cgroup;

/* Where the counter with a certain id was opened. */
typedef struct {
  uint32_t cpu; /* NO_ID for any */
  int32_t tid;  /* negative for any */
} Placement;

typedef struct {
  const char *subject;
  int64_t records;
} Skipped;

/* What the records say that is no sample but bears on trust in them. */
typedef struct {
  uint64_t lost_records, lost_samples;
  ARRAY(Skipped) skipped;
} Anomalies;

typedef struct Profile {
  uint32_t references;
  int64_t serial; /* tells it from any profile attached before or after */
  uint32_t ready; /* a bit for each stage */
  char *refusal;  /* why no stage can be built, where that could not be said at ATTACH */
  Options options;
  Input input;
  Strings strings;
  FileNotes file_notes;
  struct KernelLookahead *kernel_lookahead; /* during a build that will need symbols and may start a thread */

  Recording recording;
  ARRAY(Event) events;
  bool has_readings;

  Samples samples;
  ARRAY(Context) contexts;
  ARRAY(Thread) threads;
  Map thread_by_tid; /* the last owner */
  ARRAY(Process) processes;
  ARRAY(Binary) binaries;
  ARRAY(Mapping) mappings;
  ARRAY(Frame) frames;
  ARRAY(Callsite) callsites;
  ARRAY(Cgroup) cgroups;
  Map cgroup_by_id;
  ARRAY(Placement) placements;
  Map placement_by_id;
  ARRAY(SwitchRecord) switches;
  Anomalies anomalies;

  Counters counters;
  IdArray shown; /* readings; only with `has_readings` */

  ARRAY(Function) functions;
  Map function_by_name;
  SourceLines source_lines;
  uint32_t *first_source; /* for each frame, or NO_ID */

  Schedule schedule;
  uint32_t *states_by_thread, *first_state; /* ids in time order, and where each thread's start */
} Profile;

/* Touches no file. NULL when out of memory; otherwise the caller holds the one reference. */
Profile *profile_new(const char *path);
Profile *profile_retain(Profile *profile);
void profile_release(Profile *profile);

/* A failure leaves the profile as it was, so a later call starts afresh. */
int profile_build(Profile *profile, Stage stage, Job *job);

static inline int profile_need(Profile *profile, Stage stage, Job *job) {
  return stage == STAGE_NONE || profile->ready >> stage & 1 ? SQLITE_OK : profile_build(profile, stage, job);
}

static inline const Event *sample_event(const Profile *profile, uint32_t sample) {
  return &profile->events.items[profile->samples.event[sample]];
}

static inline const Context *sample_context(const Profile *profile, uint32_t sample) {
  return &profile->contexts.items[profile->samples.context[sample]];
}

static inline uint64_t sample_period(const Profile *profile, uint32_t sample) {
  return profile->samples.period ? profile->samples.period[sample] : sample_event(profile, sample)->attr->sample_period;
}

static inline const Binary *frame_binary(const Profile *profile, const Frame *frame) {
  return &profile->binaries.items[profile->mappings.items[frame->mapping].binary];
}

static inline uint64_t frame_address(const Profile *profile, const Frame *frame) {
  const Mapping *mapping = &profile->mappings.items[frame->mapping];
  return frame->rel_pc - mapping->offset + mapping->start;
}

/* The innermost, or NULL. Needs STAGE_LINES. */
static inline SourceLine *frame_source(const Profile *profile, const Frame *frame) {
  uint32_t id = profile->first_source[frame - profile->frames.items];
  return id == NO_ID ? NULL : &profile->source_lines.items[id];
}

static inline SymbolSources profile_symbol_sources(Profile *profile, Job *job) {
  const Options *options = &profile->options;
  return (SymbolSources){options->symfs,      options->kallsyms,    options->debuginfod,
                         &profile->recording, &profile->file_notes, job};
}

/* As in perf, a recorded value that did not rise is no sample. */
static inline bool reading_is_shown(const Profile *profile, const Reading *reading) {
  return reading->increase > 0 ||
         (!reading->increase && !(sample_event(profile, reading->sample)->attr->sample_type & SAMPLE_READ));
}

/* NULL unless the event is a tracepoint that the file describes. */
static inline const TraceFormat *event_format(const Profile *profile, const Event *event) {
  return event->attr->type == TYPE_TRACEPOINT
             ? trace_format_find(&profile->recording.trace_formats, event->attr->config)
             : NULL;
}
