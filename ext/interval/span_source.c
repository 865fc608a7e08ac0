#include "ext/interval/span_source.h"

#include "vtab/base/value.h"

enum { TS, DUR, PARTITION }; /* among the selected columns */

/* Adds the side's name to an error of SQLite's. An error of perfsql's, perhaps from a join many levels down, already
 * says where it arose. */
static int blame_side(const SpanSource *source, const RuntimeTable *table, int rc, Job *job) {
  if (rc == SQLITE_LOCKED && strstr(job_cause(job), "constructor called recursively"))
    return job_fail(job, "the span join '%s' reads itself through '%s'; give it another side", table->table.name,
                    source->name.table);
  if (rc != SQLITE_ERROR || job_cause(job) != job->message) return rc;
  return job_fail(job, "the span join '%s' cannot read its side '%s': %s", table->table.name, source->name.table,
                  job->message);
}

static int prepare(const SpanSource *source, const char *columns, sqlite3_stmt **statement, Job *job) {
  const SideName *name = &source->name;
  return name->schema
             ? job_prepare(job, statement, "SELECT %s FROM \"%w\".\"%w\" AS side", columns, name->schema, name->table)
             : job_prepare(job, statement, "SELECT %s FROM \"%w\" AS side", columns, name->table);
}

/* Gives a type that the engine knows, under which values compare as they do under the declared type. */
static const char *type_like(const char *declared) {
  static const char *const types[][2] = {
      {"%INT%", "INTEGER"}, {"%CHAR%", "TEXT"}, {"%CLOB%", "TEXT"}, {"%TEXT%", "TEXT"}, {"%BLOB%", ""},
      {"%REAL%", "REAL"},   {"%FLOA%", "REAL"}, {"%DOUB%", "REAL"}, {"", ""},           {"ANY", ""}};
  for (size_t i = 0; i < COUNT_OF(types); i++) {
    if (!sqlite3_strlike(types[i][0], declared ? declared : "", 0)) return types[i][1];
  }
  return "INTEGER";
}

static int add_column(RuntimeTable *table, Column column, Job *job) {
  for (uint32_t i = 0; i < table->columns.count; i++) {
    if (sqlite3_stricmp(table->columns.items[i].name, column.name)) continue;
    return job_fail(job, "both sides of the span join '%s' have a column '%s'; rename it or leave it out in a view",
                    table->table.name, column.name);
  }
  return runtime_table_add(table, column);
}

static int add_columns(SpanSource *source, sqlite3_stmt *all, RuntimeTable *table, Column model, Job *job) {
  const char *partition = source->name.partition;
  bool has_ts = false, has_partition = !partition;
  source->first_column = table->columns.count;
  for (int i = 0; i < sqlite3_column_count(all); i++) {
    Column column = model;
    if (!(column.name = sqlite3_column_name(all, i))) return SQLITE_NOMEM;
    if (!sqlite3_stricmp(column.name, "ts")) {
      has_ts = true;
    } else if (!sqlite3_stricmp(column.name, "dur")) {
      source->has_dur = true;
    } else if (partition && !sqlite3_stricmp(column.name, partition)) {
      has_partition = true;
    } else {
      column.type = type_like(sqlite3_column_decltype(all, i));
      column.parameter = source->column_count++;
      TRY(add_column(table, column, job));
    }
  }
  if (has_ts && has_partition) return SQLITE_OK;
  return job_fail(job, "the side '%s' of the span join '%s' has no column '%s'; add it in a view", source->name.table,
                  table->table.name, has_ts ? partition : "ts");
}

/* The names are qualified with "side.", since SQLite would take the quoted name of a column that no longer exists for a
 * string. */
static int list_selected(SpanSource *source, RuntimeTable *table) {
  sqlite3_str *text = sqlite3_str_new(NULL);
  sqlite3_str_appendf(text, "side.ts, %s", source->has_dur ? "side.dur" : "0");
  if (source->name.partition) sqlite3_str_appendf(text, ", side.\"%w\"", source->name.partition);
  for (uint32_t i = 0; i < source->column_count; i++)
    sqlite3_str_appendf(text, ", side.\"%w\"", table->columns.items[source->first_column + i].name);
  char *list = sqlite3_str_finish(text);
  source->selected = list ? arena_copy(&table->names, list, strlen(list)) : NULL;
  sqlite3_free(list);
  return source->selected ? SQLITE_OK : SQLITE_NOMEM;
}

int span_source_describe(SpanSource *source, RuntimeTable *table, Column model, Job *job) {
  sqlite3_stmt *all;
  TRY(blame_side(source, table, prepare(source, "*", &all, job), job));
  int rc = add_columns(source, all, table, model, job);
  sqlite3_finalize(all);
  return rc ? rc : list_selected(source, table);
}

typedef struct {
  const SpanSource *source;
  RuntimeTable *table;
  SpanColumn *spans;
  Carried *carried;
  sqlite3_stmt *statement;
  Job *job;
} Reader;

static int refuse_value(const Reader *reader, const char *column, sqlite3_value *value, const char *rule) {
  return job_fail(reader->job, "the side '%s' of the span join '%s' has a row whose %s is %s; it must be %s",
                  reader->source->name.table, reader->table->table.name, column, value_for_message(value), rule);
}

static int read_times(const Reader *reader, Span *span) {
  sqlite3_value *ts = sqlite3_column_value(reader->statement, TS), *dur = sqlite3_column_value(reader->statement, DUR);
  if (!value_as_integer(ts, &span->ts) || span->ts == INT64_MAX)
    return refuse_value(reader, "ts", ts, "an integer below 2^63 - 1");
  /* A NULL counts as 0, since the usual lead(ts) - ts gives one in its last row. */
  if ((!value_as_integer(dur, &span->dur) && sqlite3_value_type(dur) != SQLITE_NULL) || span->dur < -1)
    return refuse_value(reader, "dur", dur, "an integer of at least -1");
  if (span->ts > 0 && span->dur > INT64_MAX - span->ts)
    return refuse_value(reader, "dur", dur, "small enough that ts + dur fits in 64 bits");
  return SQLITE_OK;
}

/* An index would miss a value that SQLite converts before it compares. */
static bool suits_index(const Column *column, Cell cell, sqlite3_value *value) {
  Weight number;
  if (column_is_text(column)) return cell.kind != CELL_INTEGER && cell.kind != CELL_REAL;
  return cell.kind != CELL_SIZED_TEXT || !value_text_as_number(value, &number);
}

static int carry_value(Carried *carried, Column *column, sqlite3_value *value) {
  Cell cell = value_cell(value);
  if (cell.kind == CELL_NO_MEMORY) return SQLITE_NOMEM;
  if (cell.kind >= CELL_SIZED_TEXT && !(cell.text = arena_copy(&carried->texts, cell.text, cell.size)))
    return SQLITE_NOMEM;
  if (!suits_index(column, cell, value)) column->flags |= UNINDEXED;
  return chunked_push(&carried->cells, cell);
}

static int read_row(const Reader *reader) {
  const SpanSource *source = reader->source;
  Span span = {.row = reader->spans->count};
  int number = PARTITION;
  if (source->name.partition) {
    sqlite3_value *value = sqlite3_column_value(reader->statement, number++);
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL) return SQLITE_OK;
    if (type == SQLITE_TEXT || !value_as_integer(value, &span.partition))
      return refuse_value(reader, source->name.partition, value, "an integer, and not text, to name a partition");
  }
  if (span.row == MOST_SPANS)
    return job_fail(reader->job, "the side '%s' of a span join has more than %d rows, which is the limit; filter it",
                    source->name.table, MOST_SPANS);
  TRY(read_times(reader, &span));
  Column *columns = reader->table->columns.items + source->first_column;
  for (uint32_t i = 0; i < source->column_count; i++)
    TRY(carry_value(reader->carried, &columns[i], sqlite3_column_value(reader->statement, number++)));
  return chunked_push(reader->spans, span);
}

static int read_rows(const Reader *reader) {
  int rc;
  while ((rc = sqlite3_step(reader->statement)) == SQLITE_ROW) TRY(read_row(reader));
  if (rc == SQLITE_DONE) return SQLITE_OK;
  return blame_side(reader->source, reader->table, job_adopt_error(reader->job, rc), reader->job);
}

static int refuse_overlap(const Reader *reader, uint32_t place) {
  const Span *first = chunked_at(reader->spans, place - 1), *second = chunked_at(reader->spans, place);
  const SideName *name = &reader->source->name;
  char partition[100] = "";
  if (name->partition)
    sqlite3_snprintf(sizeof partition, partition, " where %.60s = %lld", name->partition, (long long)first->partition);
  return job_fail(reader->job,
                  "the side '%s' of the span join '%s' has rows that overlap%s: "
                  "(ts %lld, dur %lld) and (ts %lld, dur %lld); "
                  "partition it by a column that separates them, or use interval_intersect",
                  name->table, reader->table->table.name, partition, (long long)first->ts, (long long)first->dur,
                  (long long)second->ts, (long long)second->dur);
}

int span_source_read(const SpanSource *source, RuntimeTable *table, SpanColumn *spans, Carried *carried, Job *job) {
  Reader reader = {source, table, spans, carried, .job = job};
  TRY(blame_side(source, table, prepare(source, source->selected, &reader.statement, job), job));
  int rc = read_rows(&reader);
  sqlite3_finalize(reader.statement);
  TRY(rc);
  uint32_t overlap;
  TRY(spans_sort(spans, &overlap, job));
  return overlap == NO_ID ? SQLITE_OK : refuse_overlap(&reader, overlap);
}
