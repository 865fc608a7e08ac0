/* A sample's labels: as JSON, and as the thread that some of them name. */
#pragma once

#include "vtab/import/pprof/file.h"

typedef struct {
  const char *key, *text, *unit; /* pooled; a label without a text is a number */
  int64_t number;
  uint32_t position;
} PprofLabel;

/* Start with only the first three set. */
typedef struct {
  PprofFile *file;
  uint32_t file_id, run;
  ARRAY(PprofLabel) list; /* of the sample at hand, by key */
  Map contexts;
  Buffer json; /* empty if it has no labels */
} PprofLabels;

/* Fills `json`. */
int pprof_labels_read(PprofLabels *labels, Bytes sample, uint32_t *context);
void pprof_labels_free(PprofLabels *labels);
