/* A perf.data file's description of itself, and where its records are. */
#pragma once

#include "vtab/base/string_pool.h"
#include "vtab/import/input.h"
#include "vtab/import/perf/format/attr.h"
#include "vtab/import/perf/format/embedded_symbols.h"
#include "vtab/import/perf/format/format.h"
#include "vtab/import/perf/format/stack_table.h"
#include "vtab/import/perf/format/time_conversion.h"
#include "vtab/import/perf/format/tracing_data.h"
#include "vtab/model/model.h"

typedef struct {
  Attr attr;
  const char *name; /* NULL if the file has none */
  uint32_t group;   /* NO_ID outside a {a,b} group */
  bool is_leader;
  const char *cgroup;       /* given to -G, or NULL */
  bool has_branch_counters; /* its group asked for them, so they follow its branches */
  bool is_off_cpu;
  const char *unit; /* of its counts once they are multiplied by `scale`; NULL if the file has none */
  double scale;     /* 0 if the file has none */

  /* The event's ids in the model, and whether its tracepoint's format was found. */
  uint32_t id;
  uint16_t sampler;
  bool has_format;
} RecordedEvent;

/* Whether the event's payloads hold each sample's true thread, period and chain. */
static inline bool event_has_off_cpu_payload(const RecordedEvent *event) {
  return event->is_off_cpu && event->attr.sample_type & SAMPLE_RAW;
}

/* Whether the event's branch stacks hold the calls that have not returned, instead of the last branches. */
static inline bool event_keeps_calls(const Attr *attr) {
  return attr->sample_type & SAMPLE_BRANCH_STACK && attr->branch_sample_type & BRANCH_CALL_STACK;
}

/* A part is a range of a file that holds records. The first is in the Input. A directory recording has further parts in
 * its files data.0, data.1 and so on. */
typedef struct {
  uint64_t start, end;
  uint64_t whole_end; /* `end` before salvaging moved it */
  uint32_t number;    /* the N of data.N */
} Part;

typedef struct {
  const char *path, *build_id;
} FileBuildId;

/* Text is NULL and numbers are 0 where the file does not say. */
typedef struct {
  const char *hostname, *release, *perf_version, *arch, *cpu_model, *cpu_id, *cmdline;
  uint32_t cpus_present, cpus_online;
  uint32_t branch_depth;        /* how many branches the hardware keeps */
  bool names_tasks, omits_cpus; /* the command line has -p, -t or -u; its -C leaves CPUs out */
  uint64_t memory_kb;
  uint64_t wall_clock_ns, sample_clock_ns; /* one moment, on both clocks */
} HeaderFacts;

/* The first fault that was passed over, and what all of them cost. */
typedef struct {
  const char *fault, *remedy; /* NULL if there was none */
  uint64_t dropped_bytes;
} Damage;

typedef struct Recording {
  Input *input;
  Strings *strings; /* holds all text */
  bool salvage;
  bool swap, is_pipe, has_part_files;
  bool is_counting; /* written by perf stat record */
  bool is_hiperf;   /* written by OpenHarmony's profiler */
  ARRAY(Part) parts;
  ARRAY(RecordedEvent) events;
  Map event_by_id;
  Map event_by_late_id; /* ids that records introduce; only the reader of records may use this */
  Key events_key;       /* of their attrs and ids */
  ARRAY(FileBuildId) build_ids;
  Map build_id_by_path;
  ARRAY(const char *) arguments; /* perf's command line */
  HeaderFacts facts;
  IdArray sockets; /* for each CPU */
  TraceFormats trace_formats;
  Embedded embedded;
  StackTable stack_table;
  TimeConversion time_conversion; /* known once the records are read */
  Damage damage, header_damage;
  const struct Recording *sibling; /* if this lacks its features, a file of the same run that has them; or NULL */
  bool continues_frame;            /* its compressed data goes on from an earlier file's */
  bool is_cut_off;                 /* that earlier file is missing or damaged; recording_rewind keeps this */
  uint32_t file;                   /* in the model */
} Recording;

/* Reads everything but the data records. The caller has set `input`, `strings` and `salvage` and zeroed the rest, and
 * calls recording_free whatever happens. */
int recording_open(Recording *recording, Job *job);
void recording_free(Recording *recording);

/* Forgets what an earlier reading of the records found. */
void recording_rewind(Recording *recording);

/* perf writes the features last, so an unfinished or truncated file names neither its host nor its events. */
static inline bool recording_lacks_features(const Recording *recording) {
  return recording->header_damage.fault && !recording->facts.hostname;
}

/* Takes the events' names and groups from the sibling. */
void recording_copy_features(Recording *recording);

/* The file whose features hold for this one. */
static inline const Recording *recording_described_by(const Recording *recording) {
  return recording->sibling ? recording->sibling : recording;
}

/* Whether perf was told to write one file after another. */
bool recording_rotates(const Recording *recording);

/* Adds an event, with the array of 64-bit ids under which its records appear. */
int recording_add_event(Recording *recording, Bytes attr, Bytes ids, Job *job);

int recording_add_build_id(Recording *recording, FileBuildId file);

/* Reports a fault that loses part of the file. It is an error, or with `salvage` only a note. The text follows the
 * file's quoted path in the message. */
__attribute__((format(printf, 4, 5))) int recording_damaged(Recording *recording, Job *job, uint64_t dropped_bytes,
                                                            const char *format, ...);

/* Notes a loss that is no reason to refuse the file. `fault` must outlive the recording. */
void recording_note_damage(Recording *recording, const char *fault, uint64_t dropped_bytes);

/* Reads exactly `size` bytes of a file of the recording. */
int recording_read(const Recording *recording, int fd, void *into, size_t size, uint64_t offset, Job *job);
