/* A pprof file in memory, with its tables indexed. Their rows stay in their written form until they are used. */
#pragma once

#include "vtab/import/importer.h"
#include "vtab/import/pprof/fields.h"

/* Rows that are found by an id of the file's choosing. */
typedef struct {
  IdArray places; /* in the message */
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
  uint64_t numbers[PROFILE_FIELDS]; /* the Profile's own, by field */
  IdArray strings, samples, comments;
  const char **pooled; /* for each string, once it is used */
  PprofTable mappings, locations, functions;
  ARRAY(PprofType) types;
  PprofType period_type;
  uint64_t spent, steps;
} PprofFile;

/* The caller closes it whatever happens. */
int pprof_open(PprofFile *file);
void pprof_close(PprofFile *file);

/* The bytes of the row at a place that one of the lists gave. */
Bytes pprof_row(const PprofFile *file, uint32_t place);

/* NO_ID if the table has no row with that id. */
static inline uint32_t pprof_find(const PprofTable *table, uint64_t id) { return map_get(&table->by_id, (Key){id}); }

/* Sets *text to a pooled string, or to NULL if it is empty. */
int pprof_text(PprofFile *file, uint64_t index, const char **text);

/* Rows refer to each other, so a small file can stand for any amount of work. Each step therefore tells roughly how
 * many bytes it makes or reads, and this fails once the file has had its share. It also polls the job. */
int pprof_spend(PprofFile *file, uint64_t bytes);

/* A macro for the same reason as job_fail. */
#define pprof_fail_as_damaged(file, fault)                                                                   \
  job_fail((file)->import->job,                                                                              \
           "'%s' is a truncated or damaged pprof profile: %s; copy or fetch it again, since even salvage=1 " \
           "cannot read a part of one",                                                                      \
           (file)->input->path, fault)
