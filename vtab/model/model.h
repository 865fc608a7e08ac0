/* What a profile is, whatever files it came from. Only a Builder adds to it, and nothing changes it afterwards. */
#pragma once

#include "vtab/base/address_space.h"
#include "vtab/base/code.h"
#include "vtab/model/counts.h"
#include "vtab/model/events.h"
#include "vtab/model/findings.h"
#include "vtab/model/payloads.h"
#include "vtab/model/sample_fields.h"
#include "vtab/model/schedule.h"
#include "vtab/model/syscalls.h"
#include "vtab/model/trace_format.h"

enum { MAX_SAMPLES = 250 * 1000 * 1000, NO_CPU = UINT16_MAX };

/* The kernel writes this for the ids of a task in the last stage of its exit. */
enum { EXITED_TID = -1 };

/* The utid of the first run's idle task. */
enum { IDLE_TASK = 0 };

typedef enum {
  MODE_UNKNOWN,
  MODE_KERNEL,
  MODE_USER,
  MODE_HYPERVISOR,
  MODE_GUEST_KERNEL,
  MODE_GUEST_USER,
  MODE_COUNT
} CpuMode;

extern const char *const cpu_mode_names[MODE_COUNT];

typedef struct {
  const char *path, *hostname;
  uint64_t wall_clock_ns, sample_clock_ns; /* one moment, on both clocks; 0 if not recorded */
  bool has_inlines;                        /* inlined functions are to be frames of their own */
  bool is_refused;                         /* not even its header could be read */
  bool is_checked;                         /* Model.findings has all that is wrong with its samples */
  uint32_t run;                            /* known with the contents; NO_ID if the file could not be read */
  uint32_t first_socket, cpu_count;        /* its part of Model.sockets */
  const char *architecture;                /* as uname gives it; or NULL */
} File;

/* A row of the table metadata. It has either a text or a number, or neither where the files disagree. */
typedef struct {
  const char *name, *text;
  int64_t number;
} Fact;

/* A run is one session of recording. Its files continue each other, and it shares no thread with another run. */
typedef struct {
  const Host *host;      /* NULL if the source names all its code */
  uint32_t kernel_image; /* the mapping of the kernel itself, without its modules; or NO_ID */
  bool follows_tasks;    /* only some tasks were recorded, and not whole CPUs */
} Run;

/* How samples were taken. An event has several samplers if its files were recorded differently. */
typedef struct {
  uint32_t event;
  FieldSet fields;
  uint64_t period;           /* the period of samples that lack FIELD_PERIOD */
  const TraceFormat *format; /* of the payloads; NULL if they are JSON text */
  uint16_t stack_limit;      /* the kernel's limit on frames if it followed frame pointers; otherwise 0 */
  bool has_ip;               /* the leaf frame is the sampled instruction */
} Sampler;

/* A context is what was true of a thread at the moment of a sample. Many samples share one. */
typedef struct {
  uint32_t utid, file;
  uint32_t user_space, jit_space, kernel_space; /* in Model.spaces */
  bool lacks_mappings;                          /* perf gave up listing the mappings of its process */
  const char *comm;
  const char *cgroup_namespace; /* its device and inode, as in "4/0xeffffffb"; NULL if not recorded */
} Context;

static inline bool contexts_share_spaces(const Context *a, const Context *b) {
  return a->user_space == b->user_space && a->jit_space == b->jit_space && a->kernel_space == b->kernel_space;
}

/* The flaws that an importer may find in a sample's stack, apart from an UnwindError. Only perf_health shows them. */
enum {
  FLAW_DEPTH_LIMIT = 1 << 0,     /* the kernel stopped at its limit */
  FLAW_LBR_FULL = 1 << 1,        /* the hardware kept no more calls */
  FLAW_NO_USER_CHAIN = 1 << 2,   /* nothing looked for the callers of its user code */
  FLAW_DEFERRED_LOST = 1 << 3,   /* its user frames were to follow, and did not */
  FLAW_NO_FRAME_RECORD = 1 << 4, /* the innermost user function keeps no frame pointer, so its caller is skipped */
  FLAW_LINK_UNRECORDED = 1 << 5, /* that function's return address was in a register that was not recorded */
  FLAW_LINK_NEEDS_FILE = 1 << 6, /* only its missing binary could tell whether the link register holds its caller */
  FLAW_CALLER_IN_DOUBT = 1 << 7, /* its binary is there, and does not tell where its return address is */
  FLAW_OTHER_STACK = 1 << 8,     /* unwinding led to another stack than the one that was copied */
  FLAW_COPY_FAILED = 1 << 9,     /* unwinding needed bytes that the kernel failed to copy */
  FLAW_COPY_AT_LIMIT = 1 << 10,  /* unwinding needed more bytes than a record can hold */
  FLAW_BELOW_STACK = 1 << 11,    /* unwinding needed bytes below the stack pointer, which are never copied */
};

typedef uint16_t StackFlaws;

/* The samples, as columns. They are in the order of their times, and then of their files. */
typedef struct {
  uint32_t count;
  CHUNKED(int64_t) ts;
  IdColumn context, callsite;
  CHUNKED(uint16_t) sampler, cpu;
  CHUNKED(uint8_t) mode;
  CHUNKED(uint64_t) fields[FIELD_COUNT];           /* set only where the sampler has the field */
  CHUNKED(uint8_t) unwind_error;                   /* empty until a sample has one */
  CHUNKED(StackFlaws) stack_flaws;                 /* empty until a sample has one */
  CHUNKED(const char *) data_mapping, data_symbol; /* empty unless a source names what lay at data addresses */
  Payloads payloads, branches, readings;
} Samples;

typedef struct {
  int32_t tid;
  uint32_t upid;    /* NO_ID if only the scheduler's events name it */
  const char *name; /* its last name */
  int64_t start_ts, end_ts;
  int64_t owner_since; /* when the tid became this thread's */
  bool is_idle;
  bool is_outsider;             /* the tid is of another pid namespace than the samples' */
  const char *cgroup_namespace; /* its last; only the builder reads this */
} Thread;

typedef struct {
  int32_t pid;
  uint32_t parent_upid;
  const char *name;
  int64_t start_ts, end_ts;
} Process;

/* A symbol, or all that is unresolved in a module. */
typedef struct {
  const char *name; /* NULL if unresolved */
  const char *module, *file, *symbol;
  uint32_t binary;     /* NO_ID if no frame is in its own code */
  uint32_t twin;       /* how many functions before it, in the same input, have exactly the same names */
  uint64_t start, end; /* in the binary's own addresses; both 0 if not known */
} Function;

typedef ARRAY(Function) Functions;

static inline Key key_of_function_names(const Function *function) {
  const char *const names[] = {function->name, function->module, function->file, function->symbol};
  return key_of_bytes(names, sizeof names);
}

typedef struct {
  uint64_t rel_pc; /* the file offset, or the address where there is no file; in a caller, that of the call */
  uint32_t mapping;
  uint32_t function, first_line; /* NO_ID unless the binary `is_named`; the line may be NO_ID even then */
} Frame;

/* A node of the tree of stacks. A parent's id is below its children's. */
typedef struct {
  uint32_t parent, frame, depth;
} Callsite;

/* An event's counter on one CPU or thread, whose values samples hold. */
typedef struct {
  uint32_t event, cpu, utid;
} Counter;

typedef struct {
  uint64_t id;
  const char *path;
} Cgroup;

/* The kernel dropped some of a file's records between `since` and `until`. */
typedef struct {
  int64_t since, until;
  uint32_t file;
} Loss;

/* A process replaced its program. */
typedef struct {
  int64_t ts;
  uint32_t upid;
} Exec;

/* Start with only `strings` set. */
typedef struct {
  Strings *strings; /* holds all text; analyses put theirs there too, so that equal texts are equal pointers */

  /* The description, which the files' headers give. */
  ARRAY(File) files;
  ARRAY(Fact) facts;
  Events events;
  bool has_readings, has_inlines;
  IdArray sockets; /* for each CPU of each file; NO_ID if not known */

  /* The contents. */
  ARRAY(Run) runs;
  ARRAY(Sampler) samplers;
  Samples samples;
  CHUNKED(Context) contexts;
  ARRAY(Thread) threads;
  ARRAY(Process) processes;
  ARRAY(Exec) execs;
  Spaces spaces;
  ARRAY(Binary) binaries;
  ARRAY(Mapping) mappings;
  ARRAY(Frame) frames;
  ARRAY(Callsite) callsites;
  ARRAY(Counter) counters;
  ARRAY(Cgroup) cgroups;
  Map cgroup_by_id;
  CHUNKED(SwitchRecord) switches;
  CHUNKED(Count) counts;
  ARRAY(Loss) losses;
  Findings findings;
  int64_t start_ts, end_ts; /* of samples and switches; both 0 if none has a time */
  Arena kept;               /* what the rows above point to */

  /* A file may give these ready-made. Otherwise the analyses work them out. */
  Functions functions;
  SourceLines lines;
  IdArray function_of_line;
  Schedule schedule;
  bool has_schedule;
  GivenSyscalls syscalls;
} Model;

/* Frees the contents, and keeps the description. */
void model_free_contents(Model *model);
void model_free(Model *model);

/* What was mapped at the address in that context. The region's mapping is NO_ID if nothing was. */
Region model_find(const Model *model, const Context *context, CpuMode mode, uint64_t address);

/* NO_ID if the file does not say, or for NO_CPU. */
static inline uint32_t file_socket(const Model *model, const File *file, uint16_t cpu) {
  return cpu < file->cpu_count ? model->sockets.items[file->first_socket + cpu] : NO_ID;
}

static inline int64_t sample_ts(const Model *model, uint32_t sample) { return *chunked_at(&model->samples.ts, sample); }
static inline uint16_t sample_cpu(const Model *model, uint32_t sample) {
  return *chunked_at(&model->samples.cpu, sample);
}

static inline CpuMode sample_mode(const Model *model, uint32_t sample) {
  return *chunked_at(&model->samples.mode, sample);
}

static inline bool sample_is_of_guest(const Model *model, uint32_t sample) {
  return sample_mode(model, sample) == MODE_GUEST_KERNEL || sample_mode(model, sample) == MODE_GUEST_USER;
}

/* NO_ID for a sample without a stack. */
static inline uint32_t sample_callsite(const Model *model, uint32_t sample) {
  return *chunked_at(&model->samples.callsite, sample);
}

static inline const Sampler *sample_sampler(const Model *model, uint32_t sample) {
  return &model->samplers.items[*chunked_at(&model->samples.sampler, sample)];
}

static inline uint32_t sample_event(const Model *model, uint32_t sample) {
  return sample_sampler(model, sample)->event;
}

static inline const Context *sample_context(const Model *model, uint32_t sample) {
  uint32_t context = *chunked_at(&model->samples.context, sample);
  return chunked_at(&model->contexts, context);
}

static inline const File *sample_file(const Model *model, uint32_t sample) {
  return &model->files.items[sample_context(model, sample)->file];
}

/* NULL if it was not recorded. */
static inline const uint64_t *sample_field(const Model *model, uint32_t sample, SampleField field) {
  return sample_sampler(model, sample)->fields >> field & 1 ? chunked_at(&model->samples.fields[field], sample) : NULL;
}

static inline uint64_t sample_period(const Model *model, uint32_t sample) {
  const uint64_t *period = sample_field(model, sample, FIELD_PERIOD);
  return period ? *period : sample_sampler(model, sample)->period;
}

/* The sample's raw data, set to be read in the byte order of its tracepoint's format. */
static inline Bytes sample_payload(const Model *model, uint32_t sample) {
  const TraceFormat *format = sample_sampler(model, sample)->format;
  Bytes payload = payloads_get(&model->samples.payloads, sample);
  payload.swap = format && format->swap;
  return payload;
}

/* An UnwindError. */
static inline uint8_t sample_unwind_error(const Model *model, uint32_t sample) {
  return sample < model->samples.unwind_error.count ? *chunked_at(&model->samples.unwind_error, sample) : 0;
}

static inline StackFlaws sample_stack_flaws(const Model *model, uint32_t sample) {
  return sample < model->samples.stack_flaws.count ? *chunked_at(&model->samples.stack_flaws, sample) : 0;
}

/* Whether the sample's source has said what lay at its data address. The mapping is "" if nothing did. */
static inline bool sample_has_data_names(const Model *model, uint32_t sample) {
  return sample < model->samples.data_mapping.count && *chunked_at(&model->samples.data_mapping, sample);
}

/* Whether the mapping is of data, or is the stand-in for addresses outside all mappings. */
static inline bool mapping_lacks_binary(const Model *model, uint32_t mapping) {
  return model->binaries.items[model->mappings.items[mapping].binary].kind == BINARY_NONE;
}

static inline const Mapping *frame_mapping(const Model *model, uint32_t frame) {
  return &model->mappings.items[model->frames.items[frame].mapping];
}

static inline const Binary *frame_binary(const Model *model, uint32_t frame) {
  return &model->binaries.items[frame_mapping(model, frame)->binary];
}

static inline uint64_t frame_address(const Model *model, uint32_t frame) {
  const Mapping *mapping = frame_mapping(model, frame);
  return model->frames.items[frame].rel_pc - mapping->offset + mapping->start;
}
