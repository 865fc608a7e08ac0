/* The BLOB holds "SEL", a letter for its kind, a 32-bit count, that many 32-bit sample ids, and then as many 64-bit
 * weights if it has weights. SQLite copies a BLOB for each row of a join, so size matters. A selection without weights
 * is therefore stored as a bitmap if that is smaller: the id of the first sample, and then a bit for each id from there
 * on. */
#include "vtab/analysis/selection.h"

#include <float.h>

#include "vtab/base/bytes.h"

enum { NO_WEIGHTS = '-', BITMAP = 'b', INTEGER_WEIGHTS = 'i', REAL_WEIGHTS = 'r', HEADER_SIZE = 8 };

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

static uint32_t sample_at(const KeyedColumn *ids, uint32_t place) { return (uint32_t)chunked_at(ids, place)->key; }

static uint32_t bitmap_size(const KeyedColumn *ids) {
  return (sample_at(ids, ids->count - 1) - sample_at(ids, 0)) / 8 + 1;
}

static int append_bitmap(const KeyedColumn *ids, Buffer *blob) {
  uint32_t first = sample_at(ids, 0), size = bitmap_size(ids);
  TRY(buffer_append(blob, &first, sizeof first));
  TRY(array_reserve(blob, blob->count + size));
  uint8_t *bits = memset(blob->items + blob->count, 0, size);
  blob->count += size;
  for (uint32_t i = 0; i < ids->count; i++) {
    uint32_t bit = sample_at(ids, i) - first;
    bits[bit / 8] |= 1U << bit % 8;
  }
  return SQLITE_OK;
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
  if (kind == NO_WEIGHTS && count && bitmap_size(&builder->ids) / 4 + 1 < count) kind = BITMAP;
  TRY(buffer_append(blob, (uint8_t[]){'S', 'E', 'L', kind}, 4));
  TRY(buffer_append(blob, &count, sizeof count));
  if (kind == BITMAP) return append_bitmap(&builder->ids, blob);
  for (uint32_t i = 0; i < count; i++) TRY(buffer_append(blob, &(uint32_t){sample_at(&builder->ids, i)}, 4));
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

static uint32_t listed_sample(const Selection *selection, uint32_t index) {
  return load_u32(selection->samples + 4 * (size_t)index, false);
}

uint32_t selection_sample(const Selection *selection, uint32_t index, uint32_t previous) {
  if (!selection->bitmap) return listed_sample(selection, index);
  uint32_t bit = index ? previous - selection->first + 1 : 0;
  while (!(selection->bitmap[bit / 8] >> bit % 8)) bit += 8 - bit % 8;
  return selection->first + bit + (uint32_t)__builtin_ctz(selection->bitmap[bit / 8] >> bit % 8);
}

Weight selection_weight(const Selection *selection, uint32_t index) {
  const uint8_t *at = selection->weights + 8 * (size_t)index;
  double real;
  memcpy(&real, at, sizeof real);
  return selection->has_real_weights ? (Weight)real : (Weight)load_u64(at, false);
}

static bool is_bitmap(Bytes in, Selection *selection, uint32_t *last) {
  if (in.left <= sizeof selection->first) return false;
  selection->first = load_u32(in.at, false);
  selection->bitmap = in.at + sizeof selection->first;
  uint64_t size = in.left - sizeof selection->first, count = 0;
  for (uint64_t i = 0; i < size; i++) count += (uint64_t)__builtin_popcount(selection->bitmap[i]);
  uint8_t last_byte = selection->bitmap[size - 1];
  if (count != selection->count || !last_byte) return false;
  uint64_t highest = selection->first + 8 * (size - 1) + (uint64_t)(31 - __builtin_clz(last_byte));
  *last = (uint32_t)highest;
  return highest <= UINT32_MAX;
}

/* Sets *last to the highest sample, if there is any. */
static bool is_well_formed(sqlite3_value *value, Selection *selection, uint32_t *last) {
  if (sqlite3_value_type(value) != SQLITE_BLOB) return false;
  const uint8_t *blob = sqlite3_value_blob(value);
  Bytes in = {blob, blob ? (size_t)sqlite3_value_bytes(value) : 0, false, false};
  if (!bytes_skip(&in, HEADER_SIZE) || memcmp(blob, "SEL", 3) != 0) return false;
  *selection = (Selection){.count = load_u32(blob + 4, false), .has_real_weights = blob[3] == REAL_WEIGHTS};
  if (blob[3] == BITMAP) return is_bitmap(in, selection, last);
  selection->samples = bytes_take(&in, selection->count, 4).at;
  if (blob[3] != NO_WEIGHTS) selection->weights = bytes_take(&in, selection->count, 8).at;
  if (in.failed || in.left) return false;
  for (uint32_t i = 0; i < selection->count; i++) {
    if (i && *last >= listed_sample(selection, i)) return false;
    *last = listed_sample(selection, i);
    Weight weight = selection->weights ? selection_weight(selection, i) : 0;
    if (!(weight >= 0 && weight <= DBL_MAX)) return false;
  }
  return true;
}

int selection_decode(sqlite3_value *value, uint32_t sample_count, const char *table, Selection *storage,
                     Selection **selection, Job *job) {
  *selection = value ? storage : NULL;
  if (!value) return SQLITE_OK;
  uint32_t last = 0;
  if (!is_well_formed(value, storage, &last)) {
    return job_fail(
        job, "the argument of %s is %s; pass (SELECT perf_selection(sample_id) FROM ...), or nothing for all samples",
        table, sqlite3_value_type(value) == SQLITE_NULL ? "NULL, not a selection" : "not a selection");
  }
  if (!storage->count || last < sample_count) return SQLITE_OK;
  return job_fail(
      job, "the selection given to %s has sample %u, but the profile has %u samples; select from the same profile",
      table, last, sample_count);
}
