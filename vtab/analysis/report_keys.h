/* The keys that perf_report_by groups by, and the parser of its list of keys. */
#pragma once

#include "vtab/base/job.h"

typedef enum {
  /* These describe a sample. Every report is by event, even without that key. */
  KEY_EVENT,
  KEY_EVENT_ID,
  KEY_TS,
  KEY_FILE_ID,
  KEY_SOCKET,
  KEY_CPU,
  KEY_CPU_MODE,
  KEY_PID,
  KEY_TID,
  KEY_UPID,
  KEY_UTID,
  KEY_PROCESS,
  KEY_COMM,
  KEY_CGROUP,
  KEY_CGROUP_NAMESPACE,

  /* These describe a frame. */
  KEY_MODULE,
  KEY_FUNCTION,
  KEY_FILE,
  KEY_SYMBOL,
  KEY_SOURCE_FILE,
  KEY_LINE,
  REPORT_KEY_COUNT
} ReportKey;

typedef struct {
  uint32_t set;      /* a bit for each ReportKey */
  int64_t bucket_ns; /* for KEY_TS */
} ReportKeys;

static inline bool keys_have(ReportKeys keys, ReportKey key) { return keys.set >> key & 1; }
static inline bool keys_are_of_frames(ReportKeys keys) { return keys.set >> KEY_MODULE; }

/* Reads a list such as 'comm,ts/10ms', and adds the keys that it implies, as 'line' implies 'source_file'. */
int report_keys_parse(sqlite3_value *list, ReportKeys *keys, Job *job);
