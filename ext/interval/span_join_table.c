/* SPAN_JOIN, SPAN_LEFT_JOIN and SPAN_OUTER_JOIN. Each cursor works out the whole join once, and the engine then serves
 * lookups in it. */
#include "ext/interval/span_modules.h"
#include "ext/interval/span_source.h"
#include "vtab/base/thread_stack.h"

enum { DEEPEST_NESTING = 64, STACK_RESERVE = 48 << 10, TYPICAL_ROWS = 100000 };

/* What the three modules share on a connection. */
typedef struct {
  uint32_t references;
  uint32_t depth; /* how many joins are reading their sides, one inside another */
  ThreadStack stack;
} Nesting;

typedef struct {
  RuntimeTable runtime;
  SpanSource sources[SIDES];
  bool is_padded[SIDES];
  bool is_reading;
  const char *fault; /* why the join cannot be read, if it is a stand-in */
} JoinTable;

typedef struct {
  JoinedColumn joined;
  Carried carried[SIDES];
} JoinResult;

static int nesting_enter(Nesting *nesting, const char *name, Job *job) {
  if (nesting->depth == DEEPEST_NESTING)
    return job_fail(job, "span joins nest more than %d deep at '%s'; store an inner one in a table", DEEPEST_NESTING,
                    name);
  if (nesting->depth && thread_stack_room(&nesting->stack) < STACK_RESERVE)
    return job_fail(job, "span joins nest too deep for this thread's stack at '%s'; store an inner one in a table",
                    name);
  nesting->depth++;
  return SQLITE_OK;
}

static void nesting_release(void *nesting) {
  if (!--((Nesting *)nesting)->references) sqlite3_free(nesting);
}

static int read_and_join(JoinTable *table, SpanSide sides[SIDES], JoinResult *result, Job *job) {
  for (int i = 0; i < SIDES; i++) {
    sides[i].is_partitioned = table->sources[i].name.partition != NULL;
    sides[i].is_padded = table->is_padded[i];
    TRY(span_source_read(&table->sources[i], &table->runtime, &sides[i].spans, &result->carried[i], job));
  }
  return spans_join(sides, &result->joined, job);
}

static int open_join(Rows *rows) {
  JoinTable *table = (JoinTable *)rows->table;
  JoinResult *result = rows->state;
  Nesting *nesting = rows->host;
  const char *name = rows->table->name;
  if (table->fault)
    return job_fail(rows->job, "%s; drop '%s' and create it again, or repair its sides and open the database again",
                    table->fault, name);
  if (table->is_reading) return job_fail(rows->job, "the span join '%s' reads itself; give it another side", name);
  TRY(nesting_enter(nesting, name, rows->job));
  table->is_reading = true;
  SpanSide sides[SIDES] = {0};
  int rc = read_and_join(table, sides, result, rows->job);
  for (int i = 0; i < SIDES; i++) chunked_free(&sides[i].spans);
  table->is_reading = false;
  nesting->depth--;
  return rc ? rc : rows_use_chunked(rows, &result->joined);
}

static void clear_join(void *state) {
  JoinResult *result = state;
  chunked_free(&result->joined);
  for (int i = 0; i < SIDES; i++) {
    chunked_free(&result->carried[i].cells);
    arena_free(&result->carried[i].texts);
  }
}

/* NULL for a side that is in a gap. */
static inline const Cell *carried_cell(const At *at, int side) {
  uint32_t row = ((const JoinedSpan *)at_item(at))->rows[side];
  if (row == NO_ID) return NULL;
  size_t place = (size_t)row * ((const JoinTable *)at->rows->table)->sources[side].column_count + at->column->parameter;
  return chunked_at(&((const JoinResult *)at->rows->state)->carried[side].cells, place);
}

static Cell cell_or_null(const Cell *cell) { return cell ? *cell : cell_null(); }
static Cell get_left(const At *at) { return cell_or_null(carried_cell(at, LEFT)); }
static Cell get_right(const At *at) { return cell_or_null(carried_cell(at, RIGHT)); }

/* The values are stored in the order in which their side gave them, which need not be the order of the join. */
static void prefetch_left(const At *at) { __builtin_prefetch(carried_cell(at, LEFT)); }
static void prefetch_right(const At *at) { __builtin_prefetch(carried_cell(at, RIGHT)); }

static int add_own_columns(RuntimeTable *table, const char *partition) {
  TRY(runtime_table_add(table,
                        (Column){"ts", "INTEGER", get_field_bits, offsetof(JoinedSpan, ts), partition ? 0 : SORTED}));
  TRY(runtime_table_add(table, (Column){"dur", "INTEGER", get_field_bits, offsetof(JoinedSpan, dur), COMMON}));
  if (!partition) return SQLITE_OK;
  return runtime_table_add(table, (Column){partition, "INTEGER", get_field_bits, offsetof(JoinedSpan, partition),
                                           SORTED, .rows_per_key = TYPICAL_ROWS / 100});
}

/* A join that is stored in a database looks for its sides in that database first, as a view does. If a side lies
 * elsewhere, the join becomes direct-only. Otherwise the file's views and triggers could use it to read what they may
 * not read themselves. */
static int settle_schema(JoinTable *table, const char *home, SideName *side, Job *job) {
  if (!sqlite3_stricmp(home, "temp")) return SQLITE_OK;
  char *found;
  TRY(job_query(job, &found,
                "SELECT 1 FROM \"%w\".sqlite_schema WHERE type IN ('table', 'view') AND name = '%q' COLLATE NOCASE",
                home, side->table));
  bool is_at_home = found && (!side->schema || !sqlite3_stricmp(side->schema, home));
  sqlite3_free(found);
  table->runtime.table.is_direct_only |= !is_at_home;
  if (is_at_home && !(side->schema = arena_copy(&table->runtime.names, home, strlen(home)))) return SQLITE_NOMEM;
  return SQLITE_OK;
}

static int describe_join(JoinTable *table, int count, const char *const *words, Job *job) {
  const char *name = words[WORD_TABLE];
  if (count != FIRST_ARGUMENT + SIDES)
    return job_fail(job, "the span join '%s' needs two arguments, as in %s(a PARTITIONED cpu, b)", name,
                    words[WORD_MODULE]);
  SpanSource *left = &table->sources[LEFT], *right = &table->sources[RIGHT];
  for (int i = 0; i < SIDES; i++) {
    TRY(argument_read_side(words[FIRST_ARGUMENT + i], &table->runtime.names, &table->sources[i].name, job));
    TRY(settle_schema(table, words[WORD_SCHEMA], &table->sources[i].name, job));
  }
  const char *partition = left->name.partition ? left->name.partition : right->name.partition;
  if (right->name.partition && sqlite3_stricmp(partition, right->name.partition))
    return job_fail(job, "the sides of the span join '%s' are partitioned by '%s' and '%s'; give both the same name",
                    name, partition, right->name.partition);
  if (partition && (!sqlite3_stricmp(partition, "ts") || !sqlite3_stricmp(partition, "dur")))
    return job_fail(job, "the span join '%s' cannot be partitioned by '%s'; name another column", name, partition);
  TRY(add_own_columns(&table->runtime, partition));
  TRY(span_source_describe(left, &table->runtime, (Column){.get = get_left, .prefetch = prefetch_left}, job));
  TRY(span_source_describe(right, &table->runtime, (Column){.get = get_right, .prefetch = prefetch_right}, job));
  if (left->has_dur || right->has_dur) return SQLITE_OK;
  return job_fail(job, "neither side of the span join '%s' has a column 'dur'; add it to one in a view", name);
}

static JoinTable *join_table_new(const char *const *words) {
  JoinTable *table = runtime_table_new(sizeof *table, words[WORD_TABLE], runtime_table_free);
  if (!table) return NULL;
  Table *declared = &table->runtime.table;
  declared->typical_rows = TYPICAL_ROWS;
  declared->open = open_join;
  declared->state_size = sizeof(JoinResult);
  declared->clear = clear_join;
  declared->is_volatile = true;
  table->is_padded[LEFT] = !sqlite3_stricmp(words[WORD_MODULE], "span_outer_join");
  table->is_padded[RIGHT] = sqlite3_stricmp(words[WORD_MODULE], "span_join") != 0;
  return table;
}

static int find_join(Rows *rows, int count, const char *const *words, Job *job) {
  Nesting *nesting = rows->host;
  TRY(nesting_enter(nesting, words[WORD_TABLE], job));
  JoinTable *table = join_table_new(words);
  int rc = table ? describe_join(table, count, words, job) : SQLITE_NOMEM;
  nesting->depth--;
  return table ? span_module_hand_over(&table->runtime, rc, rows) : rc;
}

/* Makes a stand-in for a join whose sides have gone or changed. A stand-in can be dropped, and reading it says what is
 * wrong. A join that another join is reading gets the error instead, since it may be sound and only nested too deep. */
static int find_stand_in(Rows *rows, int count, const char *const *words, Job *job) {
  (void)count;
  if (((const Nesting *)rows->host)->depth) return SQLITE_ERROR;
  JoinTable *table = join_table_new(words);
  if (!table) return SQLITE_NOMEM;
  table->fault = arena_copy(&table->runtime.names, job_cause(job), strlen(job_cause(job)));
  sqlite3_free(job->message);
  job->message = NULL;
  return span_module_hand_over(&table->runtime, table->fault ? add_own_columns(&table->runtime, NULL) : SQLITE_NOMEM,
                               rows);
}

int span_joins_register(sqlite3 *db) {
  static const char *const names[] = {"span_join", "span_left_join", "span_outer_join"};
  Nesting *nesting = sqlite3_malloc(sizeof *nesting);
  if (!nesting) return SQLITE_NOMEM;
  *nesting = (Nesting){.references = 1};
  TableModule module = {.find = find_join, .host = nesting, .release = nesting_release, .find_stand_in = find_stand_in};
  int rc = SQLITE_OK;
  for (size_t i = 0; !rc && i < COUNT_OF(names); i++) {
    nesting->references++;
    rc = span_module_register(db, names[i], module);
  }
  nesting_release(nesting);
  return rc;
}
