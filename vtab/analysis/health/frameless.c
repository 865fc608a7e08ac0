#include "vtab/analysis/health/frameless.h"

#include <dwarf.h>

#include "vtab/binary/unwind/unwind_file.h"

enum { X86_FP = 6, X86_SP = 7 }; /* DWARF's numbers for rbp and rsp */

/* Only a function with this many samples, and with one in BUSY_ONE_IN of all, is worth opening its binary for. */
enum { FEWEST_SAMPLES = 5, BUSY_ONE_IN = 200 };

/* Every function lacks a frame in its first and last instructions, so only one that nearly always does is reported. */
enum { LEAST_FRAMELESS_PERCENT = 90 };

typedef struct {
  uint64_t samples, frameless_samples;
} FunctionCount;

typedef struct {
  const Model *model;
  const Symbols *symbols;
  uint32_t *samples_by_frame;
  FunctionCount *by_function;
  UnwindFiles files;
} Finder;

/* The sampled frame, if the sample is of user code whose callers were found through frame pointers; otherwise NO_ID.
 * Samples in the kernel are left out, since nearly all come through libc's wrappers of system calls, which never have a
 * frame. So are tracepoints, since a probe is usually at a function's first instruction. */
static uint32_t frame_to_check(const Model *model, uint32_t sample) {
  const Sampler *sampler = sample_sampler(model, sample);
  if (!sampler->stack_limit || sampler->format || sample_mode(model, sample) != MODE_USER) return NO_ID;
  const char *architecture = sample_file(model, sample)->architecture;
  if (architecture && strcmp(architecture, "x86_64") != 0) return NO_ID;
  uint32_t callsite = sample_callsite(model, sample);
  if (callsite == NO_ID || sample_stack_flaws(model, sample) & FLAW_NO_USER_CHAIN) return NO_ID;
  return model->callsites.items[callsite].frame;
}

static FunctionCount *count_of(const Finder *finder, uint32_t frame) {
  return &finder->by_function[finder->symbols->function_of_frame[frame]];
}

static int count_samples(Finder *finder) {
  for (uint32_t i = 0; i < finder->model->samples.count; i++) {
    TRY(job_poll_at(finder->files.job, i));
    uint32_t frame = frame_to_check(finder->model, i);
    if (frame == NO_ID) continue;
    finder->samples_by_frame[frame]++;
    count_of(finder, frame)->samples++;
  }
  return SQLITE_OK;
}

/* There is no frame if the unwind data finds the caller from rsp, and says that rbp still has the caller's value. */
static int read_is_frameless(void *is_frameless, Dwarf_Frame *frame) {
  Dwarf_Op room[3], *operations;
  size_t count;
  if (dwarf_frame_cfa(frame, &operations, &count) || count != 1) return SQLITE_OK;
  if (operations->atom != DW_OP_bregx || operations->number != X86_SP) return SQLITE_OK;
  *(bool *)is_frameless = !dwarf_frame_register(frame, X86_FP, room, &operations, &count) && !count && !operations;
  return SQLITE_OK;
}

/* A PLT stub never has a frame, and no option gives it one. Go's unwind data does not describe rbp at all. */
static int check_frame(Finder *finder, uint32_t frame, bool *is_frameless) {
  CodePlace place = {.mapping = frame_mapping(finder->model, frame), .binary = frame_binary(finder->model, frame)};
  if (place.binary->kind != BINARY_FILE || place.binary->is_named || place.binary->is_kernel) return SQLITE_OK;
  CodeAddress code;
  TRY(job_poll(finder->files.job));
  TRY(unwind_files_find(&finder->files, &place, frame_address(finder->model, frame), &code));
  if (code_machine(code) != EM_X86_64 || code_is_in_plt(code) || code_go_role(code) != GO_NOT) return SQLITE_OK;
  return code_visit_frame(code, read_is_frameless, is_frameless);
}

static int check_busy_functions(Finder *finder, bool *by_frame) {
  uint32_t fewest = MAX(FEWEST_SAMPLES, finder->model->samples.count / BUSY_ONE_IN);
  for (uint32_t i = 0; i < finder->model->frames.count; i++) {
    if (!finder->samples_by_frame[i] || count_of(finder, i)->samples < fewest) continue;
    TRY(check_frame(finder, i, &by_frame[i]));
    if (by_frame[i]) count_of(finder, i)->frameless_samples += finder->samples_by_frame[i];
  }
  return SQLITE_OK;
}

static void drop_prologues_and_name_busiest(const Finder *finder, Frameless *frameless) {
  uint64_t most = 0;
  for (uint32_t i = 0; i < finder->model->frames.count; i++) {
    if (!frameless->by_frame[i]) continue;
    const FunctionCount *count = count_of(finder, i);
    frameless->by_frame[i] = 100 * count->frameless_samples >= LEAST_FRAMELESS_PERCENT * count->samples;
    if (!frameless->by_frame[i] || count->frameless_samples <= most) continue;
    const Function *function = &finder->symbols->functions.items[finder->symbols->function_of_frame[i]];
    frameless->busiest = function->name ? function->name : function->module;
    most = count->frameless_samples;
  }
}

int frameless_build(Frameless *frameless, const Model *model, const Symbols *symbols, SymbolSources sources) {
  FileNotes notes = {0}; /* dropped, since the search for symbols has already reported these files */
  sources.notes = &notes;
  UnwindStore store;
  unwind_store_init(&store, &sources);
  *frameless = (Frameless){items_new_filled(model->frames.count, sizeof(bool), 0)};
  Finder finder = {model, symbols, items_new_filled(model->frames.count, sizeof(uint32_t), 0),
                   items_new_filled(symbols->functions.count, sizeof(FunctionCount), 0),
                   (UnwindFiles){.store = &store, .job = sources.job}};
  int rc = frameless->by_frame && finder.samples_by_frame && finder.by_function ? count_samples(&finder) : SQLITE_NOMEM;
  if (!rc) rc = check_busy_functions(&finder, frameless->by_frame);
  if (!rc) drop_prologues_and_name_busiest(&finder, frameless);
  unwind_files_free(&finder.files);
  unwind_store_free(&store);
  file_notes_free(&notes);
  sqlite3_free(finder.samples_by_frame);
  sqlite3_free(finder.by_function);
  return rc;
}

void frameless_free(Frameless *frameless) {
  sqlite3_free(frameless->by_frame);
  *frameless = (Frameless){0};
}

bool frameless_skips_caller(const Frameless *frameless, const Model *model, uint32_t sample) {
  uint32_t frame = frameless->busiest ? frame_to_check(model, sample) : NO_ID;
  return frame != NO_ID && frameless->by_frame[frame];
}
