#include "vtab/analysis/syscall/syscalls.h"

#include "vtab/analysis/losses.h"
#include "vtab/analysis/syscall/names.h"
#include "vtab/analysis/syscall/probes.h"
#include "vtab/base/sort.h"

/* A result from -1 down to this is an error, and a lower one may be an address. */
enum { LOWEST_ERROR = -4095 };

/* A call that replaces the thread's registers, such as sigreturn, has this number at its exit. */
enum { FORGOTTEN_NUMBER = -1 };

typedef struct {
  uint32_t call;  /* the thread's last call, or NO_ID */
  uint32_t space; /* the address space for which `is_narrow` was computed, or NO_ID */
  bool is_narrow;
} ThreadCalls;

/* When a thread other than the main one calls exec, the call returns under the main thread's tid. Such calls are
 * therefore tracked by process. */
typedef struct {
  uint32_t call;  /* the last exec that such a thread began, or NO_ID */
  uint32_t rival; /* another such exec that was under way at that moment, or NO_ID */
} ProcessExec;

typedef struct {
  Syscalls *syscalls;
  const Model *model;
  Job *job;
  SyscallNames names;
  Losses losses;
  Probe *probes;       /* by sampler */
  KernelAbis *kernels; /* by file */
  ThreadCalls *threads;
  ProcessExec *processes;
  Map kinds;         /* by number, sampler and Abi; or by the names of a given call */
  Map failed_kinds;  /* by the kind without the error, and the error */
  KeyedColumn given; /* the model's calls, by their first samples */
} Pairer;

/* One half of a call: the sample of its entry or of its exit. */
typedef struct {
  uint32_t sample, kind;
  uint32_t utid; /* NO_ID unless the sample identifies a single thread */
  Abi abi;
  bool is_narrow;
} Half;

static Syscall *call_at(const Pairer *pairer, uint32_t id) {
  return id == NO_ID ? NULL : chunked_at(&pairer->syscalls->calls, id);
}

static const SyscallKind *kind_at(const Pairer *pairer, uint32_t id) { return &pairer->syscalls->kinds.items[id]; }
static bool is_open(const Syscall *call) { return call && call->exit == NO_ID; }

/* libseccomp's name is preferred, since a tracepoint is named after the kernel's function, such as newfstat for
 * fstat. */
static int find_kind(Pairer *pairer, const Probe *probe, int64_t number, Half *half) {
  Key key = {(uint64_t)number, (uint32_t)(probe - pairer->probes) * ABI_COUNT + half->abi};
  if ((half->kind = map_get(&pairer->kinds, key)) != NO_ID) return SQLITE_OK;
  const char *name;
  TRY(syscall_name(&pairer->names, half->abi, number, &name));
  if (!name && probe->name) TRY(strings_intern(pairer->model->strings, probe->name, SIZE_MAX, &name));
  return map_intern(&pairer->kinds, key, &pairer->syscalls->kinds, &half->kind,
                    (SyscallKind){number, name, NULL, name && text_starts_with(name, "execve"),
                                  name && text_ends_with(name, "sigreturn")});
}

static int read_half(Pairer *pairer, const Probe *probe, uint32_t sample, Half *half) {
  const Model *model = pairer->model;
  const Context *context = sample_context(model, sample);
  *half = (Half){sample, .utid = NO_ID};
  if (context->utid != NO_ID && model->threads.items[context->utid].tid > 0) {
    ThreadCalls *thread = &pairer->threads[half->utid = context->utid];
    if (thread->space != context->user_space)
      thread->is_narrow = space_is_narrow(model, thread->space = context->user_space);
    half->is_narrow = thread->is_narrow;
  }
  int64_t number = trace_field_number(probe->number, sample_payload(model, sample));
  KernelAbis kernel = pairer->kernels[context->file];
  half->abi = abi_of_number(half->is_narrow ? kernel.narrow : kernel.native, number);
  return find_kind(pairer, probe, number, half);
}

/* Any two execs match, since an exec returns under the new program's number for execve. */
static bool is_same_kind(const Pairer *pairer, const Syscall *call, const Half *half) {
  const SyscallKind *first = kind_at(pairer, call->kind), *second = kind_at(pairer, half->kind);
  return (first->number != NO_VALUE && first->number == second->number) || (first->is_exec && second->is_exec);
}

/* An event with a period above 1 skips calls, so its next sample may belong to another call. */
static inline bool sees_every_call(const Model *model, uint32_t sample) {
  return sample_period(model, sample) <= 1 && !model->events.items[sample_event(model, sample)].is_frequency;
}

static bool is_unbroken(const Pairer *pairer, uint32_t earlier, uint32_t later) {
  const Model *model = pairer->model;
  return sees_every_call(model, earlier) && sees_every_call(model, later) &&
         !losses_between(&pairer->losses, model, earlier, later);
}

/* Whether this half repeats the sample `seen` of the thread's last call, which another event reported. */
static bool repeats(const Pairer *pairer, const Syscall *call, uint32_t seen, const Half *half) {
  return sample_event(pairer->model, seen) != sample_event(pairer->model, half->sample) &&
         is_same_kind(pairer, call, half) && is_unbroken(pairer, seen, half->sample);
}

/* Without libseccomp, only the events of single calls have names. */
static void learn_name(const Pairer *pairer, Syscall *call, const Half *half) {
  if (!kind_at(pairer, call->kind)->name) call->kind = half->kind;
}

static int add_call(Pairer *pairer, const Half *half, uint32_t enter) {
  if (half->utid != NO_ID) pairer->threads[half->utid].call = pairer->syscalls->calls.count;
  return chunked_push(&pairer->syscalls->calls, (Syscall){NO_VALUE, NO_VALUE, half->kind, enter, NO_ID, NO_ID});
}

static Syscall *last_call(const Pairer *pairer, const Half *half) {
  return half->utid == NO_ID ? NULL : call_at(pairer, pairer->threads[half->utid].call);
}

/* Gives the process's entry if the half belongs to an exec, and its thread is the main one exactly if
 * `by_first_thread`; otherwise NULL. */
static ProcessExec *exec_of(const Pairer *pairer, const Half *half, bool by_first_thread) {
  if (half->utid == NO_ID || !kind_at(pairer, half->kind)->is_exec) return NULL;
  const Thread *thread = &pairer->model->threads.items[half->utid];
  if (thread->upid == NO_ID) return NULL;
  bool is_first = thread->tid == pairer->model->processes.items[thread->upid].pid;
  return is_first == by_first_thread ? &pairer->processes[thread->upid] : NULL;
}

static int take_enter(Pairer *pairer, const Half *half) {
  Syscall *last = last_call(pairer, half);
  if (is_open(last) && repeats(pairer, last, last->enter, half)) {
    learn_name(pairer, last, half);
    return SQLITE_OK;
  }
  ProcessExec *exec = exec_of(pairer, half, false);
  if (exec) {
    if (is_open(call_at(pairer, exec->call))) exec->rival = exec->call;
    exec->call = pairer->syscalls->calls.count;
  }
  return add_call(pairer, half, half->sample);
}

static bool ends(const Pairer *pairer, const Syscall *call, const Half *half) {
  if (!is_open(call)) return false;
  const SyscallKind *begun = kind_at(pairer, call->kind), *ended = kind_at(pairer, half->kind);
  bool fits = is_same_kind(pairer, call, half) ||
              (ended->number == FORGOTTEN_NUMBER && (begun->is_exec || begun->is_signal_return));
  return fits && is_unbroken(pairer, call->enter, half->sample);
}

/* Gives the exec that another thread began, if this half ends it and no third thread's exec was under way; otherwise
 * NO_ID. */
static uint32_t take_foreign_exec(Pairer *pairer, const Half *half, int64_t ret) {
  ProcessExec *exec = ret == 0 ? exec_of(pairer, half, true) : NULL;
  if (!exec) return NO_ID;
  ProcessExec begun = *exec;
  *exec = (ProcessExec){NO_ID, NO_ID};
  return ends(pairer, call_at(pairer, begun.call), half) && !is_open(call_at(pairer, begun.rival)) ? begun.call : NO_ID;
}

/* The result of sigreturn is a register of the interrupted code, so it is never an error. */
static int name_error(Pairer *pairer, Syscall *call, const Half *half) {
  if (call->ret == NO_VALUE || kind_at(pairer, call->kind)->is_signal_return ||
      kind_at(pairer, half->kind)->number == FORGOTTEN_NUMBER)
    return SQLITE_OK;
  int64_t ret = half->is_narrow && call->ret <= UINT32_MAX && call->ret > 0 ? (int32_t)call->ret : call->ret;
  if (ret >= 0 || ret < LOWEST_ERROR) return SQLITE_OK;
  Key key = {call->kind, (uint32_t)-ret};
  uint32_t failed = map_get(&pairer->failed_kinds, key);
  if (failed == NO_ID) {
    SyscallKind kind = *kind_at(pairer, call->kind);
    TRY(syscall_error_name(&pairer->names, half->abi, (int)-ret, &kind.error));
    TRY(map_intern(&pairer->failed_kinds, key, &pairer->syscalls->kinds, &failed, kind));
  }
  call->kind = failed;
  return SQLITE_OK;
}

static int64_t time_between(const Model *model, uint32_t enter, uint32_t exit) {
  if (enter == NO_ID || exit == NO_ID || sample_ts(model, enter) == NO_VALUE) return NO_VALUE;
  return sample_ts(model, exit) - sample_ts(model, enter);
}

static int take_exit(Pairer *pairer, const Probe *probe, const Half *half) {
  int64_t ret = trace_field_number(probe->ret, sample_payload(pairer->model, half->sample));
  uint32_t foreign = take_foreign_exec(pairer, half, ret);
  Syscall *call = last_call(pairer, half);
  if (call && !is_open(call) && call->ret == ret && repeats(pairer, call, call->exit, half)) return SQLITE_OK;
  if (!ends(pairer, call, half)) {
    if (foreign == NO_ID) TRY(add_call(pairer, half, NO_ID));
    if (foreign != NO_ID) pairer->threads[half->utid].call = foreign;
    call = call_at(pairer, foreign == NO_ID ? pairer->syscalls->calls.count - 1 : foreign);
  }
  learn_name(pairer, call, half);
  call->exit = half->sample;
  call->dur = time_between(pairer->model, call->enter, call->exit);
  call->ret = ret;
  return name_error(pairer, call, half);
}

static int take_given(Pairer *pairer, uint32_t id) {
  const GivenSyscall *given = chunked_at(&pairer->model->syscalls, id);
  uint32_t kind;
  Key key =
      key_join(key_join((Key){(uint64_t)given->number}, key_of_pointer(given->name)), key_of_pointer(given->error));
  TRY(map_intern(&pairer->kinds, key, &pairer->syscalls->kinds, &kind,
                 (SyscallKind){given->number, given->name, given->error}));
  int64_t dur = time_between(pairer->model, given->enter, given->exit);
  return chunked_push(&pairer->syscalls->calls, (Syscall){dur, given->ret, kind, given->enter, given->exit, id});
}

static int sort_given(Pairer *pairer) {
  const GivenSyscalls *given = &pairer->model->syscalls;
  TRY(chunked_resize(&pairer->given, given->count));
  for (uint32_t i = 0; i < given->count; i++)
    *chunked_at(&pairer->given, i) = (Keyed){MIN(chunked_at(given, i)->enter, chunked_at(given, i)->exit), i};
  return keyed_column_sort(&pairer->given);
}

static int prepare(Pairer *pairer) {
  const Model *model = pairer->model;
  pairer->probes = items_new(model->samplers.count, sizeof(Probe));
  pairer->kernels = items_new(model->files.count, sizeof(KernelAbis));
  pairer->threads = items_new(model->threads.count, sizeof(ThreadCalls));
  pairer->processes = items_new_filled(model->processes.count, sizeof(ProcessExec), FILL_NO_ID);
  if (!pairer->probes || !pairer->kernels || !pairer->threads || !pairer->processes) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < model->samplers.count; i++) pairer->probes[i] = probe_of(&model->samplers.items[i]);
  for (uint32_t i = 0; i < model->files.count; i++)
    pairer->kernels[i] = kernel_abis(model->files.items[i].architecture);
  for (uint32_t i = 0; i < model->threads.count; i++) pairer->threads[i] = (ThreadCalls){NO_ID, NO_ID};
  TRY(losses_gather(&pairer->losses, model));
  return sort_given(pairer);
}

static int pair(Pairer *pairer) {
  const Samples *samples = &pairer->model->samples;
  TRY(prepare(pairer));
  for (uint32_t sample = 0, next = 0; sample < samples->count; sample++) {
    TRY(job_poll_at(pairer->job, sample));
    for (; next < pairer->given.count && chunked_at(&pairer->given, next)->key == sample; next++)
      TRY(take_given(pairer, chunked_at(&pairer->given, next)->id));
    const Probe *probe = &pairer->probes[*chunked_at(&samples->sampler, sample)];
    if (probe->side == PROBE_NONE) continue;
    Half half;
    TRY(read_half(pairer, probe, sample, &half));
    TRY(probe->side == PROBE_ENTER ? take_enter(pairer, &half) : take_exit(pairer, probe, &half));
  }
  return SQLITE_OK;
}

static bool has_probes(const Model *model) {
  for (uint32_t i = 0; i < model->samplers.count; i++) {
    if (probe_of(&model->samplers.items[i]).side != PROBE_NONE) return true;
  }
  return false;
}

int syscalls_build(Syscalls *syscalls, const Model *model, Job *job) {
  if (!has_probes(model) && !model->syscalls.count) return SQLITE_OK;
  Pairer pairer = {syscalls, model, job, {model->strings}};
  int rc = pair(&pairer);
  syscall_names_free(&pairer.names);
  array_free(&pairer.losses);
  sqlite3_free(pairer.probes);
  sqlite3_free(pairer.kernels);
  sqlite3_free(pairer.threads);
  sqlite3_free(pairer.processes);
  map_free(&pairer.kinds);
  map_free(&pairer.failed_kinds);
  chunked_free(&pairer.given);
  return rc;
}

void syscalls_free(Syscalls *syscalls) {
  array_free(&syscalls->kinds);
  chunked_free(&syscalls->calls);
}

int syscalls_check(const Model *model, Findings *findings) {
  if (!has_probes(model) || syscall_names_are_installed()) return SQLITE_OK;
  return findings_add(findings, model->strings, (Finding){"syscall names", "libseccomp", .samples = NO_VALUE, NAN},
                      "perf_syscall takes its names from libseccomp; install it (libseccomp2 on Debian), or set "
                      "PERFSQL_SECCOMP to its path");
}
