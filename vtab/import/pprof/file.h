/* A pprof file in memory, with an index of its tables. A row is parsed only when it is used. */
#pragma once

#include "vtab/import/importer.h"
#include "vtab/import/pprof/fields.h"

/* A table of mappings, locations or functions. Its rows are found by ids that the file's writer chose. */
typedef struct {
  IdArray places; /* the offset of each row in `message` */
  Map by_id;
} PprofTable;

typedef struct {
  const char *name, *unit; /* pooled; NULL if empty */
} PprofType;

/* Start with only `input`, which must be open, and `import` set. */
typedef struct {
  const Input *input;
  const Import *import;
  Buffer message;
  uint64_t numbers[PROFILE_FIELDS]; /* the Profile message's plain numbers, by field */
  IdArray strings, samples, comments;
  const char **pooled; /* for each string, once it is used */
  PprofTable mappings, locations, functions;
  ARRAY(PprofType) types;
  PprofType period_type;
  uint64_t spent, steps;
} PprofFile;

/* Reads, unpacks and indexes the file. The caller calls pprof_close even after a failure. */
int pprof_open(PprofFile *file);
void pprof_close(PprofFile *file);

/* The bytes of the row at an offset that one of the lists above gave. */
Bytes pprof_row(const PprofFile *file, uint32_t place);

/* NO_ID if the table has no row with that id. */
static inline uint32_t pprof_find(const PprofTable *table, uint64_t id) { return map_get(&table->by_id, (Key){id}); }

/* Sets *text to a pooled string, or to NULL if it is empty. */
int pprof_text(PprofFile *file, uint64_t index, const char **text);

/* Charges a step of work to the file's budget, and polls the job. `bytes` is roughly how much the step makes or reads.
 * Rows refer to each other, so without a budget a small file could cause any amount of work. */
int pprof_spend(PprofFile *file, uint64_t bytes);

/* This is a macro so that static analysis sees that it never gives SQLITE_OK, as with job_fail. */
#define pprof_fail_as_damaged(file, fault)                                                                   \
  job_fail((file)->import->job,                                                                              \
           "'%s' is a truncated or damaged pprof profile: %s; copy or fetch it again, since even salvage=1 " \
           "cannot read a part of one",                                                                      \
           (file)->input->path, fault)
