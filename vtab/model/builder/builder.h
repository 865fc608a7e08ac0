/* The only way to add to a model. An importer first describes each of its files, and later adds their contents.
 *
 * Contents come in two ways, which may be mixed. A file that has changes (forks, mappings) and addresses reports them,
 * and the builder works out the threads and frames. A file that has finished rows, perhaps with names instead of
 * addresses, appends those rows. */
#pragma once

#include "vtab/base/job.h"
#include "vtab/model/model.h"

typedef struct {
  uint32_t space, jit_space;
  bool lacks_mappings;
} ProcessMemory;

typedef struct {
  Binary kernel; /* the kernel's binary, for a run that has kernel samples and never maps it */
  uint32_t kernel_space;
} RunMemory;

typedef struct {
  uint64_t hash;
  const uint8_t *value;
} RecentPayload;

/* Start with only `model` and `job` set. The other members only serve to find rows that the model already has. */
typedef struct {
  Model *model;
  Job *job;
  Map samplers, hosts, formats, binaries, mappings, functions, frames, callsites;
  Map thread_by_tid, process_by_pid; /* the latest thread or process to have each id */
  Map spaces;                        /* from a space and a mapping to the space that has both */
  Map cgroups;                       /* by run and recorded id */
  FieldSet fields;                   /* the fields that have a column in the model */
  RecentPayload *recent_payloads;    /* by hash; NULL until there is one */
  bool has_bounds;
  ARRAY(const void *) kept; /* hosts and formats */
  ARRAY(ProcessMemory) processes;
  ARRAY(RunMemory) runs;
} Builder;

void builder_free(Builder *builder);

/* ---- The description (description.c) */

int builder_add_file(Builder *builder, File file, uint32_t *id);

/* `sockets` has the socket of each CPU of the file's machine, or NO_ID. */
int builder_set_sockets(Builder *builder, uint32_t file, const uint32_t *sockets, uint32_t cpu_count);

/* Adds a file's events, and fills `ids` with their ids in the model. An event that counts the same thing as one of an
 * earlier file gets that event's id. */
int builder_add_events(Builder *builder, const Events *events, uint32_t *ids);

/* A fact on which files disagree is left without a value. */
int builder_add_fact(Builder *builder, Fact fact);

int builder_end_description(Builder *builder);

/* ---- Runs, and what they share (runs.c) */

/* `kernel` is used only if run.host is set. */
int builder_add_run(Builder *builder, Run run, Binary kernel, uint32_t *id);

static inline void builder_join_run(Builder *builder, uint32_t file, uint32_t run) {
  builder->model->files.items[file].run = run;
}

/* These two set *kept to a copy that the model owns. Equal hosts, or equal formats, share one copy. */
int builder_keep_host(Builder *builder, Host host, const Host **kept);
int builder_keep_format(Builder *builder, const TraceFormat *format, const TraceFormat **kept);

/* Sets *kept to a copy of the list and its symbols that the model owns. */
int builder_keep_symbols(Builder *builder, SymbolList list, const SymbolList **kept);

/* Memory that lasts as long as the model, for anything else that its binaries point to. */
static inline Arena *builder_arena(Builder *builder) { return &builder->model->kept; }

/* An id for a cgroup whose own id another run has used. Kernels number cgroups from 1 up, so ids from 2^62 on are
 * free. */
static inline uint64_t cgroup_spare_id(Cgroup cgroup) {
  return UINT64_C(1) << 62 | key_join((Key){cgroup.id}, key_of_text(cgroup.path)).wide >> 2;
}

int builder_add_cgroup(Builder *builder, uint32_t run, Cgroup cgroup);

/* Adds a row to perf_health. `advice` is a format for sqlite3_mprintf. */
__attribute__((format(printf, 3, 4))) int builder_add_finding(Builder *builder, Finding finding, const char *advice,
                                                              ...);

/* Widens the profile's time span to include `ts`, unless that is NO_VALUE. Samples and switches are included anyway. */
void builder_widen(Builder *builder, int64_t ts);

/* ---- Threads over time (tasks.c). Within a run, calls must come in time order. */

typedef struct {
  uint32_t run;
  int32_t pid, tid;
  int64_t time; /* 0 or NO_VALUE for a state from before the recording */
} Task;

/* Call this before adding any other thread of the run. */
int builder_add_idle_task(Builder *builder, uint32_t run);

/* With `was_running`, the task existed before the recording, and this only sets its process's parent. */
int builder_fork(Builder *builder, Task task, Task parent, bool was_running);
int builder_rename(Builder *builder, Task task, const char *name, bool is_exec);
int builder_enter_cgroup_namespace(Builder *builder, Task task, const char *name);
int builder_exit(Builder *builder, Task task);

/* Finds the process that has the task's pid now, and adds it if there is none. */
int builder_find_process(Builder *builder, Task task, uint32_t *upid);

/* Sets *context to the task's state now; `task` is NULL for samples that name none. An earlier context in *context is
 * kept if it still holds, and may be NO_ID. */
int builder_find_context(Builder *builder, uint32_t file, const Task *task, uint32_t *context);

/* ---- What is mapped where (memory.c) */

typedef enum { LAYER_PROCESS, LAYER_JIT, LAYER_KERNEL_MODULES, LAYER_KERNEL_IMAGE } MemoryLayer;

/* Finds the binary or adds it, and fills in its `printable_path`. */
int builder_find_binary(Builder *builder, Binary binary, uint32_t *id);

/* A process's address space. The id may change its meaning when the process next maps something. */
static inline uint32_t builder_space_of(const Builder *builder, uint32_t upid) {
  return builder->processes.items[upid].space;
}

/* Like builder_space_of, but the id keeps its meaning whatever the process maps later. */
static inline uint32_t builder_keep_space(Builder *builder, uint32_t upid) {
  spaces_freeze(&builder->model->spaces);
  return builder_space_of(builder, upid);
}

/* Maps the binary in one layer of the task's memory. This fills in the mapping's `binary`. */
int builder_map(Builder *builder, Task task, MemoryLayer layer, Binary binary, Mapping mapping);

/* Notes that the task's process has mappings that the source does not know. */
int builder_mark_lacking_mappings(Builder *builder, Task task);

/* Like model_find, but an address outside all mappings gets a stand-in mapping whose path is empty. */
int builder_locate(Builder *builder, const Context *context, CpuMode mode, uint64_t address, Region *region);

/* ---- Stacks (stacks.c) */

int builder_find_frame(Builder *builder, uint32_t mapping, uint64_t address, uint32_t *frame);

/* Prefetches the memory that builder_find_frame will read. */
void builder_prefetch_frame(const Builder *builder, uint32_t mapping, uint64_t address);

/* Replaces *callsite, which is NO_ID above the roots, with its child at that frame. */
int builder_find_callsite(Builder *builder, uint32_t frame, uint32_t *callsite);

/* Like builder_find_callsite, for a child that is known to be new. This is faster, but builder_find_callsite will not
 * find the child until it has been passed to builder_index_callsite. */
int builder_add_callsite(Builder *builder, uint32_t frame, uint32_t *callsite);
int builder_index_callsite(Builder *builder, uint32_t callsite);

/* ---- Code that the source has already named (names.c). All text is pooled, and NULL where it is not known. */

typedef enum { CODE_USER, CODE_KERNEL, CODE_JIT } CodeKind;

typedef struct {
  CodeKind kind;
  const char *path;
  const char *module; /* by default the path's base name; without a path, [unknown], [kernel.kallsyms] or [jit] */
  const char *build_id;
  uint64_t start, end, offset; /* may all be 0 */
} NamedModule;

typedef struct {
  const char *name;   /* as users are to see it; NULL if unresolved */
  const char *symbol; /* the linker's, if that differs */
  const char *file;
  uint32_t line; /* 0 if not known */
} NamedFunction;

int builder_find_named_mapping(Builder *builder, NamedModule named, uint32_t *mapping);

/* `functions` are the functions at the address, innermost first; all but the last were inlined. Stacks show the inlined
 * ones only if the File `has_inlines`. With no function, the frame is unresolved. `address` is 0 if it is not known. */
int builder_find_named_frame(Builder *builder, uint32_t mapping, uint64_t address, const NamedFunction *functions,
                             uint32_t count, uint32_t *frame);

/* ---- Samples (samples.c) */

int builder_find_sampler(Builder *builder, Sampler sampler, uint16_t *id);

/* Makes room for fields whose sampler is not known yet. */
int builder_add_fields(Builder *builder, FieldSet fields);

/* Makes room for `count` samples, whose ids start at *first. They may come in any order of time. The caller must then
 * set each one's moment, source, callsite, and the fields that its sampler has. `path` is for the error message. */
int builder_add_samples(Builder *builder, uint64_t count, const char *path, uint32_t *first);

static inline void builder_set_moment(Builder *builder, uint32_t sample, int64_t ts, uint32_t context) {
  *chunked_at(&builder->model->samples.ts, sample) = ts;
  *chunked_at(&builder->model->samples.context, sample) = context;
}

static inline void builder_set_source(Builder *builder, uint32_t sample, uint16_t sampler, uint32_t cpu, CpuMode mode) {
  Samples *samples = &builder->model->samples;
  *chunked_at(&samples->sampler, sample) = sampler;
  *chunked_at(&samples->cpu, sample) = (uint16_t)MIN(cpu, NO_CPU);
  *chunked_at(&samples->mode, sample) = mode;
}

static inline void builder_set_sampler(Builder *builder, uint32_t sample, uint16_t sampler) {
  *chunked_at(&builder->model->samples.sampler, sample) = sampler;
}

static inline void builder_set_callsite(Builder *builder, uint32_t sample, uint32_t callsite) {
  *chunked_at(&builder->model->samples.callsite, sample) = callsite;
}

static inline void builder_set_field(Builder *builder, uint32_t sample, SampleField field, uint64_t value) {
  *chunked_at(&builder->model->samples.fields[field], sample) = value;
}

/* A sample need not have any of these. Only one thread at a time may call them. The bytes are copied. */
int builder_set_unwind_error(Builder *builder, uint32_t sample, uint8_t error);
int builder_add_stack_flaws(Builder *builder, uint32_t sample, StackFlaws flaws);
int builder_name_data(Builder *builder, uint32_t sample, const char *mapping, const char *symbol); /* both pooled */
int builder_set_payload(Builder *builder, uint32_t sample, const uint8_t *bytes, uint32_t size);
int builder_set_branches(Builder *builder, uint32_t sample, const Buffer *branches);
int builder_set_readings(Builder *builder, uint32_t sample, const Buffer *readings);

/* The bytes that were set as the sample's `branches` or `readings`, for its importer to complete. */
#define builder_reopen(builder, payloads, sample) \
  ((uint8_t *)payloads_get(&(builder)->model->samples.payloads, sample).at)

/* Sorts the samples, which gives them their final ids, and completes the model. */
int builder_end_contents(Builder *builder);

/* ---- The order of samples (order.c) */

/* Puts the samples that were added last in an order that the importer already knows. `order` lists their present ids,
 * and they get new ones. */
int builder_reorder_samples(Builder *builder, const IdColumn *order);

/* Sorts all samples by time, and then by file. */
int builder_sort_samples(Builder *builder);

/* ---- Finished rows. The caller has checked the ids in them. */

/* `table` names an array of the Model, such as `threads`. The second macro is for a chunked one, such as `switches`. */
#define builder_append(builder, table, ...) array_push(&(builder)->model->table, __VA_ARGS__)
#define builder_append_chunked(builder, table, ...) chunked_push(&(builder)->model->table, __VA_ARGS__)

static inline void builder_name_line(Builder *builder, uint32_t line, uint32_t function) {
  builder->model->function_of_line.items[line] = function;
}

/* `perf_map` may be NO_ID. */
static inline void builder_set_binary(Builder *builder, uint32_t mapping_id, uint32_t binary, uint32_t perf_map) {
  Mapping *mapping = &builder->model->mappings.items[mapping_id];
  mapping->binary = binary;
  mapping->has_runtime = perf_map != NO_ID;
  mapping->perf_map = perf_map;
}

static inline void builder_set_kernel_image(Builder *builder, uint32_t run, uint32_t mapping) {
  builder->model->runs.items[run].kernel_image = mapping;
}

/* Takes ownership of the schedule. This is allowed only if the profile has one file, whose samples are already in
 * order. */
void builder_adopt_schedule(Builder *builder, Schedule *schedule);
