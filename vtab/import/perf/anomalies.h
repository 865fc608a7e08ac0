/* Counts what makes the samples less trustworthy, such as lost or skipped records, and reports it in perf_health. */
#pragma once

#include "vtab/binary/sources.h"
#include "vtab/import/perf/format/recording.h"
#include "vtab/model/builder/builder.h"

typedef enum { SKIP_TYPE, SKIP_AUX_DATA, SKIP_UNKNOWN_EVENT } SkipReason;

typedef struct {
  SkipReason reason;
  uint32_t type;
  int64_t records;
} Skipped;

typedef struct {
  int64_t throttles;
  int64_t falls;                     /* rows of perf_stat whose totals went backwards */
  Weight time_enabled, time_running; /* summed over its other rows */
} EventAnomalies;

/* The anomalies of all the files together. Zero-initialise to start empty. */
typedef struct {
  uint64_t samples, lost_records, lost_samples;
  ARRAY(EventAnomalies) events; /* by the model's id */
  ARRAY(Skipped) skipped;
  Map skipped_by_reason;
  int64_t unknown_readings; /* values of counters that their file does not describe */
  int64_t cut_off_cpu_stacks, unstored_stacks, stacks_in_servers;
  bool omits_cpus, has_switches;
  FileNotes notes;
} Anomalies;

int anomalies_count_skipped(Anomalies *anomalies, SkipReason reason, uint32_t type);

/* *noted is valid until the next call. */
int anomalies_of_event(Anomalies *anomalies, uint32_t event, EventAnomalies **noted);

/* These add findings to the model. */
int anomalies_report(const Anomalies *anomalies, Builder *builder);
int damage_report(const Recording *recording, Builder *builder);

void anomalies_free(Anomalies *anomalies);
