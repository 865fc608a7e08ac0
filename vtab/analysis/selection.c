/* The BLOB: "SEL" and a letter for the kind of weight, a 32-bit count, that many 32-bit samples, then as many
 * 64-bit weights if there are any. */
#include "vtab/analysis/selection.h"

#include <float.h>

#include "vtab/base/bytes.h"

enum { NO_WEIGHTS = '-', INTEGER_WEIGHTS = 'i', REAL_WEIGHTS = 'r', HEADER_SIZE = 8 };

int selection_add(SelectionBuilder *builder, uint32_t sample, const Weight *weight) {
  if (weight) TRY(chunked_push(&builder->weights, *weight));
  return chunked_push(&builder->ids, (Keyed){sample, builder->ids.count});
}

static Weight *weight_of(const SelectionBuilder *builder, uint32_t place) {
  uint32_t id = chunked_at(&builder->ids, place)->id;
  return chunked_at(&builder->weights, id);
}

/* Leaves one entry for each sample, with the sum of its weights. Gives the kind of weight that can hold the sums. */
static uint8_t merge_repeats(SelectionBuilder *builder) {
  KeyedColumn *ids = &builder->ids;
  bool has_weights = builder->weights.count;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < ids->count; i++) {
    if (!kept || chunked_at(ids, kept - 1)->key != chunked_at(ids, i)->key) {
      *chunked_at(ids, kept) = *chunked_at(ids, i);
      kept++;
    } else if (has_weights) {
      *weight_of(builder, kept - 1) += *weight_of(builder, i);
    }
  }
  ids->count = kept;
  for (uint32_t i = 0; has_weights && i < kept; i++) {
    Weight weight = *weight_of(builder, i);
    if (weight >= 0x1p64L || weight != (uint64_t)weight) return REAL_WEIGHTS;
  }
  return has_weights ? INTEGER_WEIGHTS : NO_WEIGHTS;
}

int selection_encode(SelectionBuilder *builder, Buffer *blob, Job *job) {
  TRY(keyed_column_sort(&builder->ids));
  uint8_t kind = merge_repeats(builder);
  uint32_t count = builder->ids.count;
  uint32_t most = (sqlite3_limit(job->db, SQLITE_LIMIT_LENGTH, -1) - HEADER_SIZE) / (kind == NO_WEIGHTS ? 4 : 12);
  if (count > most) {
    return job_fail(job, "perf_selection got more than the %u samples that fit in one of SQLite's values; select fewer",
                    most);
  }
  TRY(buffer_append(blob, (uint8_t[]){'S', 'E', 'L', kind}, 4));
  TRY(buffer_append(blob, &count, sizeof count));
  for (uint32_t i = 0; i < count; i++)
    TRY(buffer_append(blob, &(uint32_t){(uint32_t)chunked_at(&builder->ids, i)->key}, 4));
  for (uint32_t i = 0; kind != NO_WEIGHTS && i < count; i++) {
    Weight weight = *weight_of(builder, i);
    TRY(kind == REAL_WEIGHTS ? buffer_append(blob, &(double){(double)MIN(weight, DBL_MAX)}, 8)
                             : buffer_append(blob, &(uint64_t){(uint64_t)weight}, 8));
  }
  return SQLITE_OK;
}

void selection_builder_free(SelectionBuilder *builder) {
  chunked_free(&builder->ids);
  chunked_free(&builder->weights);
}

uint32_t selection_sample(const Selection *selection, uint32_t index) {
  return load_u32(selection->samples + 4 * (size_t)index, false);
}

Weight selection_weight(const Selection *selection, uint32_t index) {
  const uint8_t *at = selection->weights + 8 * (size_t)index;
  double real;
  memcpy(&real, at, sizeof real);
  return selection->has_real_weights ? (Weight)real : (Weight)load_u64(at, false);
}

static bool is_well_formed(sqlite3_value *value, Selection *selection) {
  if (sqlite3_value_type(value) != SQLITE_BLOB) return false;
  const uint8_t *blob = sqlite3_value_blob(value);
  Bytes in = {blob, blob ? (size_t)sqlite3_value_bytes(value) : 0, false, false};
  if (!bytes_skip(&in, HEADER_SIZE) || memcmp(blob, "SEL", 3) != 0) return false;
  *selection = (Selection){.count = load_u32(blob + 4, false), .has_real_weights = blob[3] == REAL_WEIGHTS};
  selection->samples = bytes_take(&in, selection->count, 4).at;
  if (blob[3] != NO_WEIGHTS) selection->weights = bytes_take(&in, selection->count, 8).at;
  if (in.failed || in.left) return false;
  for (uint32_t i = 0; i < selection->count; i++) {
    if (i && selection_sample(selection, i - 1) >= selection_sample(selection, i)) return false;
    Weight weight = selection->weights ? selection_weight(selection, i) : 0;
    if (!(weight >= 0 && weight <= DBL_MAX)) return false;
  }
  return true;
}

int selection_decode(sqlite3_value *value, uint32_t sample_count, const char *table, Selection *storage,
                     Selection **selection, Job *job) {
  *selection = value ? storage : NULL;
  if (!value) return SQLITE_OK;
  if (!is_well_formed(value, storage)) {
    return job_fail(
        job, "the argument of %s is %s; pass (SELECT perf_selection(sample_id) FROM ...), or nothing for all samples",
        table, sqlite3_value_type(value) == SQLITE_NULL ? "NULL, not a selection" : "not a selection");
  }
  uint32_t last = storage->count ? selection_sample(storage, storage->count - 1) : 0;
  if (!storage->count || last < sample_count) return SQLITE_OK;
  return job_fail(
      job, "the selection given to %s has sample %u, but the profile has %u samples; select from the same profile",
      table, last, sample_count);
}
