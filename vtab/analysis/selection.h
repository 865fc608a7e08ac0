/* A set of samples with optional weights, as the BLOB that perf_selection makes and the report tables take. */
#pragma once

#include "vtab/base/array.h"
#include "vtab/base/job.h"
#include "vtab/base/sort.h"

/* Zero-initialise to start empty. Either every id has a weight or none has. */
typedef struct {
  KeyedColumn ids; /* the key is the sample, the id its place in `weights` */
  CHUNKED(Weight) weights;
} SelectionBuilder;

int selection_add(SelectionBuilder *builder, uint32_t sample, const Weight *weight);
int selection_encode(SelectionBuilder *builder, Buffer *blob, Job *job);
void selection_builder_free(SelectionBuilder *builder);

/* A checked view of a BLOB, whose memory it borrows. The samples are in ascending order. */
typedef struct {
  uint32_t count;
  const uint8_t *samples, *weights; /* `weights` is NULL if there are none */
  bool has_real_weights;
  const uint8_t *bitmap; /* if not NULL, it replaces `samples`; bit 0 is the sample `first` */
  uint32_t first;
} Selection;

/* Sets *selection to `storage`, or to NULL for an argument that was left out. `table` is for the message. */
int selection_decode(sqlite3_value *value, uint32_t sample_count, const char *table, Selection *storage,
                     Selection **selection, Job *job);

/* Samples must be read in order. `previous` is the sample at `index - 1`, and is ignored for index 0. */
uint32_t selection_sample(const Selection *selection, uint32_t index, uint32_t previous);
Weight selection_weight(const Selection *selection, uint32_t index);
