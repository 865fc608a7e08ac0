/* A perf.data file's description of itself, and where its records are. */
#pragma once

#include "vtab/base/string_pool.h"
#include "vtab/reader/attr.h"
#include "vtab/reader/embedded_symbols.h"
#include "vtab/reader/format.h"
#include "vtab/reader/input.h"
#include "vtab/reader/trace_format.h"

enum { MAX_EVENTS = 65535 };

typedef struct {
  Attr attr;
  const char *name; /* NULL if the file has none */
  uint32_t group;   /* NO_ID outside a {a,b} group */
  bool is_leader;
  const char *cgroup; /* given to -G, or NULL */
} RecordedEvent;

/* A stretch of records. A directory recording has several. */
typedef struct {
  int fd; /* the first part's is the Input's; the others are owned */
  uint64_t start, end;
} Part;

typedef struct {
  const char *path, *build_id;
} FileBuildId;

/* Text is NULL and numbers are 0 where the file does not say. */
typedef struct {
  const char *hostname, *release, *perf_version, *arch, *cpu_model, *cpu_id, *cmdline;
  uint32_t cpus_online;
  uint64_t memory_kb;
  uint64_t wall_clock_ns, sample_clock_ns; /* one moment, on both clocks */
} Machine;

typedef struct {
  const Input *input;
  Strings *strings; /* holds all text */
  bool salvage;
  bool swap, is_pipe, has_part_files;
  ARRAY(Part) parts;
  ARRAY(RecordedEvent) events;
  Map event_by_id;
  ARRAY(FileBuildId) build_ids;
  Map build_id_by_path;
  ARRAY(const char *) arguments; /* perf's command line */
  Machine machine;
  TraceFormats trace_formats;
  Embedded embedded;
  const char *damage; /* the first fault that salvage passed over, or NULL */
  uint64_t dropped_bytes;
} Recording;

/* Reads everything but the data records. The caller has set `input`, `strings` and `salvage` and zeroed the rest, and
 * calls recording_free whatever happens. */
int recording_open(Recording *recording, Job *job);
void recording_close_parts(Recording *recording);
void recording_free(Recording *recording);

/* Adds an event, with the array of 64-bit ids under which its records appear. */
int recording_add_event(Recording *recording, Bytes attr, Bytes ids, Job *job);

/* Reports a fault that costs part of the file: an error, or with `salvage` a note. The text completes "'path' ...". */
__attribute__((format(printf, 4, 5))) int recording_damaged(Recording *recording, Job *job, uint64_t dropped_bytes,
                                                            const char *format, ...);

/* Reads exactly `size` bytes of a file of the recording. */
int recording_read(const Recording *recording, int fd, void *into, size_t size, uint64_t offset, Job *job);
