/* System calls: each entry paired with its exit. */
#pragma once

#include "vtab/base/job.h"
#include "vtab/model/model.h"

/* The number, name and error, which many calls share. The texts are pooled. */
typedef struct {
  int64_t number;           /* or NO_VALUE */
  const char *name, *error; /* or NULL */
  bool is_exec, is_signal_return;
} SyscallKind;

typedef struct {
  int64_t dur, ret; /* or NO_VALUE */
  uint32_t kind;
  uint32_t enter, exit; /* samples; one may be NO_ID */
  uint32_t given;       /* in Model.syscalls, or NO_ID */
} Syscall;

/* Zero-initialise to start empty. */
typedef struct {
  ARRAY(SyscallKind) kinds;
  CHUNKED(Syscall) calls; /* in the order of their first samples */
} Syscalls;

int syscalls_build(Syscalls *syscalls, const Model *model, Job *job);
void syscalls_free(Syscalls *syscalls);

/* Adds a finding if the calls have no names because libseccomp is missing. */
int syscalls_check(const Model *model, Findings *findings);

static inline uint32_t syscall_first_sample(const Syscall *call) { return MIN(call->enter, call->exit); }
