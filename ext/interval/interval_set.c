#include "ext/interval/interval_set.h"

#include "ext/core/function.h"

static const PackedKind set_kind = {"SPANS  1", 1, "interval_set(id, ts, dur)"};

typedef struct {
  uint32_t count, key_count;
} Footer;

/* A stored tuple starts with its identity, which is a hash of its keys. Each key follows as a CellKind, a size, and
 * that many bytes. */
enum { IDENTITY_SIZE = sizeof(uint64_t) + sizeof(uint32_t) };

typedef struct {
  Buffer blob;
  Footer footer;
  IdArray tuple_numbers;
  Buffer tuples, scratch;
  Map number_by_tuple;
} SetBuilder;

static bool is_valid(int64_t ts, int64_t dur) { return dur >= -1 && (dur <= 0 || ts <= INT64_MAX - dur); }

/* `id` is NULL for a row without one. */
static int read_span(Call *call, sqlite3_value *id, sqlite3_value **span, Interval *interval) {
  bool is_whole = value_as_integer(span[0], &interval->ts) && value_as_integer(span[1], &interval->dur);
  if (is_whole && is_valid(interval->ts, interval->dur)) return SQLITE_OK;
  const char *fault = !is_whole            ? "both must be integers and not NULL, so CAST them or leave the row out"
                      : interval->dur < -1 ? "a negative dur means nothing, so leave the row out"
                                           : "its end overflows 64 bits, so shorten it";
  return job_fail(&call->job, "%s%s has ts %s and dur %s; %s, or give it a dur of -1 if it never ends",
                  id ? "the interval with id " : "an interval", id ? value_for_message(id) : "",
                  value_for_message(span[0]), value_for_message(span[1]), fault);
}

static int append_key(Buffer *out, sqlite3_value *value, bool reals_as_integers) {
  Cell cell = value_cell(value);
  if (cell.kind == CELL_NO_MEMORY) return SQLITE_NOMEM;
  if (cell.kind == CELL_REAL) cell = reals_as_integers ? cell_weight(cell.real) : cell_real(cell.real + 0.0);
  bool is_sized = cell.kind >= CELL_SIZED_TEXT;
  uint32_t head[] = {cell.kind, is_sized ? cell.size : sizeof cell.integer};
  TRY(buffer_append(out, head, sizeof head));
  return buffer_append(out, is_sized ? (const void *)cell.text : &cell.integer, head[1]);
}

static int add_keys(Call *call, bool reals_as_integers) {
  SetBuilder *builder = call->state;
  sqlite3_value **keys = call->arguments + 3, **end = call->arguments + call->count;
  builder->scratch.count = 0;
  for (sqlite3_value **key = keys; key < end; key++) TRY(append_key(&builder->scratch, *key, reals_as_integers));
  Key identity = key_of_bytes(builder->scratch.items, builder->scratch.count);
  uint32_t number = map_get(&builder->number_by_tuple, identity);
  if (number == NO_ID) {
    TRY(map_put(&builder->number_by_tuple, identity, number = builder->number_by_tuple.count));
    TRY(buffer_append(&builder->tuples, &identity, IDENTITY_SIZE));
    for (sqlite3_value **key = keys; key < end; key++) TRY(append_key(&builder->tuples, *key, false));
  }
  return array_push(&builder->tuple_numbers, number);
}

static int add_interval(Call *call, bool reals_as_integers) {
  SetBuilder *builder = call->state;
  Interval interval;
  if (!value_as_integer(call->arguments[0], &interval.id)) {
    return job_fail(&call->job, "an interval has the id %s, which is not an integer; use its rowid or row_number()",
                    value_for_message(call->arguments[0]));
  }
  TRY(read_span(call, call->arguments[0], call->arguments + 1, &interval));
  if (call->count > 3) TRY(add_keys(call, reals_as_integers));
  builder->footer = (Footer){builder->footer.count + 1, (uint32_t)call->count - 3};
  return packed_append(call, &interval, sizeof interval);
}

static int set_step(Call *call) { return add_interval(call, true); }

/* In Perfetto, 1 and 1.0 are different keys. */
static int typed_set_step(Call *call) { return add_interval(call, false); }

static int set_finish(Call *call) {
  const SetBuilder *builder = call->state;
  if (builder->footer.key_count) {
    TRY(packed_append(call, builder->tuple_numbers.items, builder->tuple_numbers.count * sizeof(uint32_t)));
    TRY(packed_append(call, builder->tuples.items, builder->tuples.count));
  }
  if (builder->footer.count) TRY(packed_append(call, &builder->footer, sizeof builder->footer));
  return packed_finish(call);
}

static void set_clear(void *state) {
  SetBuilder *builder = state;
  array_free(&builder->blob);
  array_free(&builder->tuple_numbers);
  array_free(&builder->tuples);
  array_free(&builder->scratch);
  map_free(&builder->number_by_tuple);
}

static int interval_end(Call *call) {
  Interval interval;
  TRY(read_span(call, NULL, call->arguments, &interval));
  if (interval.dur >= 0) sqlite3_result_int64(call->context, interval.ts + interval.dur);
  return SQLITE_OK;
}

#define SET_AGGREGATE(step) \
  3, 3 + MAX_KEYS, PURE, step, sizeof(SetBuilder), set_finish, set_clear, .parameter = &set_kind

const SqlFunction interval_functions[] = {
    {"interval_set", SET_AGGREGATE(set_step)},
    {"_interval_set_typed", SET_AGGREGATE(typed_set_step)},
    {"_interval_end", 2, 2, PURE, interval_end},
    {0},
};

static Cell take_key(Bytes *in) {
  uint32_t kind = bytes_u32(in), size = bytes_u32(in);
  Bytes value = bytes_take(in, size, 1);
  if (kind == CELL_SIZED_TEXT || kind == CELL_BLOB) return (Cell){kind, size, .text = (const char *)value.at};
  Cell cell = {kind, .integer = (int64_t)bytes_u64(&value)};
  in->failed |= value.failed || kind > CELL_REAL;
  return kind == CELL_REAL ? cell_real(cell.real) : cell;
}

/* Appends each tuple's partition to `numbers`. */
static int read_tuples(Bytes *in, Partitions *partitions, IdArray *numbers) {
  while (in->left && !in->failed) {
    Key identity = {.wide = bytes_u64(in)};
    identity.narrow = bytes_u32(in);
    uint32_t partition = map_get(&partitions->by_tuple, identity);
    bool is_new = partition == NO_ID;
    if (is_new) TRY(map_put(&partitions->by_tuple, identity, partition = partitions->by_tuple.count));
    for (uint32_t i = 0; i < partitions->key_count; i++) {
      Cell key = take_key(in);
      if (is_new) TRY(array_push(&partitions->cells, key));
    }
    TRY(array_push(numbers, partition));
  }
  return SQLITE_OK;
}

static int read_partitions(Bytes *in, Partitions *partitions, IntervalSet *set) {
  Bytes tuple_numbers = bytes_take(in, set->count, sizeof(uint32_t));
  if (!(set->partitions = items_new(set->count, sizeof *set->partitions))) return SQLITE_NOMEM;
  IdArray numbers = {0};
  int rc = read_tuples(in, partitions, &numbers);
  for (uint32_t i = 0; !rc && !in->failed && i < set->count; i++) {
    uint32_t tuple = bytes_u32(&tuple_numbers);
    in->failed = tuple >= numbers.count;
    if (!in->failed) set->partitions[i] = numbers.items[tuple];
  }
  array_free(&numbers);
  return rc;
}

int interval_set_read(const Rows *rows, int argument, Partitions *partitions, IntervalSet *set) {
  Packed packed;
  Footer footer;
  TRY(packed_read(rows, argument, &set_kind, &packed));
  if (!packed.count) return SQLITE_OK;
  if (packed.count < sizeof footer) return packed_refuse(rows, argument, &set_kind);
  Bytes in = {packed.items, packed.count - sizeof footer};
  memcpy(&footer, in.at + in.left, sizeof footer);
  *set = (IntervalSet){bytes_take(&in, footer.count, sizeof(Interval)).at, footer.count};
  if (in.failed || footer.key_count > MAX_KEYS) return packed_refuse(rows, argument, &set_kind);
  if (partitions->has_key_count && partitions->key_count != footer.key_count) {
    return job_fail(rows->job, "set %d of interval_intersect has %u keys and an earlier one %u; give all the same keys",
                    argument + 1, footer.key_count, partitions->key_count);
  }
  partitions->key_count = footer.key_count;
  partitions->has_key_count = true;
  if (footer.key_count) TRY(read_partitions(&in, partitions, set));
  for (uint32_t i = 0; i < set->count; i++) in.failed |= !is_valid(interval_at(set, i).ts, interval_at(set, i).dur);
  return in.failed || in.left ? packed_refuse(rows, argument, &set_kind) : SQLITE_OK;
}
