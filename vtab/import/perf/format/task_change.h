/* The records that change what a tid or an address means from then on. */
#pragma once

#include "vtab/import/perf/format/records.h"

typedef enum {
  CHANGE_FORK,
  CHANGE_EXIT,
  CHANGE_NAME,
  CHANGE_EXEC,
  CHANGE_NAMESPACES,
  CHANGE_MAP, /* this and those after it map something */
  CHANGE_KERNEL_SYMBOL,
  CHANGE_JIT_CODE
} ChangeKind;

typedef struct {
  ChangeKind kind;
  CpuMode mode;
  int32_t pid, tid, parent_pid, parent_tid;
  bool synthesized; /* a fork that perf made up for a task that was already running */
  int64_t time;     /* NO_VALUE if the record has none */
  const char *name; /* of the thread, kernel symbol or cgroup namespace, or the mapped path; pooled */
  const char *build_id;
  const char *symbol; /* of JIT code */
  uint64_t start, size, pgoff;
  const JitDetails *details;
  uint64_t device, inode, generation;
  uint32_t protection;
  bool is_data;         /* the mapping is not executable */
  bool has_huge_pages;  /* it is of hugetlbfs */
  bool ends_list_early; /* perf gave up listing the process's mappings after this one */
} TaskChange;

/* Whether the change only lists what was there when the recording began. */
static inline bool change_predates_recording(const TaskChange *change) { return change->synthesized || !change->time; }

static inline Key key_of_pid(int32_t pid) { return (Key){(uint32_t)pid}; }

bool record_is_task_change(uint32_t type);

/* `body` is the record's without its trailer, and is left failed if it is too short. `time` is the trailer's. */
int task_change_parse(const Record *record, Bytes *body, int64_t time, Strings *strings, TaskChange *change);
