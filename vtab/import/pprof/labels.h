/* Turns a sample's labels into JSON. The labels pid, tid, comm and process also give the sample its thread. */
#pragma once

#include "vtab/import/pprof/file.h"

typedef struct {
  const char *key, *text, *unit; /* pooled; a label without a text is a number */
  int64_t number;
  uint32_t position;
} PprofLabel;

/* Start with only `file`, `file_id` and `run` set. */
typedef struct {
  PprofFile *file;
  uint32_t file_id, run;
  ARRAY(PprofLabel) list; /* of the sample at hand, by key */
  Map contexts;
  Buffer json; /* empty if it has no labels */
} PprofLabels;

/* Fills `json`, and sets *context to the context of the thread that the labels name. */
int pprof_labels_read(PprofLabels *labels, Bytes sample, uint32_t *context);
void pprof_labels_free(PprofLabels *labels);
