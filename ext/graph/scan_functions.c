/* The SQL functions of scans. The aggregate _graph_scan_rows(id, ...) gathers the first rows. The table function
 * _graph_scan_run(edges, rows, step, is_aggregating) runs the query `step` once for each batch of messages. That query
 * reads its batch from the table _graph_scan_batch. */
#include "ext/core/packed.h"
#include "ext/graph/graph_functions.h"
#include "ext/graph/scan.h"
#include "vtab/base/thread_stack.h"

/* A step may start a scan of its own. The reserve is the stack that SQLite needs to prepare and run the innermost
 * step. */
enum { MAX_SCAN_DEPTH = 16, STACK_RESERVE = 40 << 10 };

/* A packed row is its id, a byte that counts its values, and the values. A value is a byte for its kind and then 8
 * bytes, which hold either a number or the size of the text or blob that follows. */
static const PackedKind rows_kind = {"SCAN   1", 1, "_graph_scan_rows(id, ...)"};

/* One call of _graph_scan_run. Cursors on its batches hold references to it too, since a function of the host program
 * can keep such a cursor open. */
typedef struct {
  uint32_t references;
  Scan scan;
  Batch batch;
} Run;

/* The host of both tables on a connection. */
typedef struct {
  uint32_t references;
  Run *innermost;
  int depth;
  ThreadStack stack;
} Runs;

/* The state of both tables. */
typedef struct {
  Run *run;
} RunReference;

static int pack_cell(Call *call, Cell cell) {
  if (cell.kind == CELL_NO_MEMORY) return SQLITE_NOMEM;
  bool has_bytes = cell.kind == CELL_SIZED_TEXT || cell.kind == CELL_BLOB;
  TRY(packed_append(call, &(uint8_t){(uint8_t)cell.kind}, 1));
  TRY(packed_append(call, &(int64_t){has_bytes ? cell.size : cell.integer}, sizeof(int64_t)));
  return has_bytes ? packed_append(call, cell.text, cell.size) : SQLITE_OK;
}

static Cell unpack_cell(Bytes *in) {
  Cell cell = {(CellKind)bytes_u8(in)};
  cell.integer = (int64_t)bytes_u64(in);
  if (cell.kind == CELL_INTEGER) return cell;
  if (cell.kind == CELL_REAL) return cell_real(cell.real);
  if (cell.kind != CELL_SIZED_TEXT && cell.kind != CELL_BLOB) {
    in->failed |= cell.kind != CELL_NULL;
    return cell_null();
  }
  Bytes bytes = bytes_take(in, (uint64_t)cell.integer, 1);
  return (Cell){cell.kind, (uint32_t)bytes.left, .text = (const char *)bytes.at};
}

static int rows_step(Call *call) {
  int64_t id;
  TRY(call_node(call, 0, &id));
  TRY(packed_append(call, &id, sizeof id));
  TRY(packed_append(call, &(uint8_t){(uint8_t)(call->count - 1)}, 1));
  for (int i = 1; i < call->count; i++) TRY(pack_cell(call, value_cell(call->arguments[i])));
  return SQLITE_OK;
}

const SqlFunction scan_functions[] = {
    {"_graph_scan_rows", 1, 1 + MAX_SCAN_COLUMNS, PURE, rows_step, PACKED_AGGREGATE(rows_kind), .yields = true},
    {0},
};

static int add_first_rows(Scan *scan, const Rows *rows) {
  Packed packed;
  TRY(packed_read(rows, 1, &rows_kind, &packed));
  for (Bytes in = {packed.items, packed.count}; in.left;) {
    Cell values[MAX_SCAN_COLUMNS];
    int64_t id = (int64_t)bytes_u64(&in);
    uint32_t count = bytes_u8(&in);
    if (!in.failed && count != scan->column_count) {
      return job_fail(rows->job, "the step of the scan gives %u columns instead of %u; select id, then the listed ones",
                      scan->column_count + 1, count + 1);
    }
    for (uint32_t i = 0; i < scan->column_count; i++) values[i] = unpack_cell(&in);
    if (in.failed) return packed_refuse(rows, 1, &rows_kind);
    TRY(scan_add_row(scan, id, values, rows->job));
  }
  return SQLITE_OK;
}

static int run_step(Scan *scan, sqlite3_stmt *step, Job *job) {
  int rc;
  while ((rc = sqlite3_step(step)) == SQLITE_ROW) {
    Cell values[MAX_SCAN_COLUMNS];
    int64_t id;
    if (!value_as_integer(sqlite3_column_value(step, 0), &id)) {
      return job_fail(job, "the step of the scan gave %s as an id, which is not an integer; select id first",
                      value_for_message(sqlite3_column_value(step, 0)));
    }
    for (uint32_t i = 0; i < scan->column_count; i++) values[i] = value_cell(sqlite3_column_value(step, (int)i + 1));
    TRY(scan_add_row(scan, id, values, job));
  }
  return job_adopt_error(job, rc == SQLITE_DONE ? sqlite3_reset(step) : rc);
}

static int prepare_step(const Rows *rows, sqlite3_stmt **step) {
  Job *job = rows->job;
  Cell sql = value_cell(rows->arguments[2]);
  if (sql.kind == CELL_NO_MEMORY) return SQLITE_NOMEM;
  if (sql.kind == CELL_SIZED_TEXT) TRY(job_prepare(job, step, "%s", sql.text));
  if (!sqlite3_column_count(*step) || !sqlite3_stmt_readonly(*step))
    return job_fail(job, "the step of a scan must be a query; write a SELECT");
  if (sqlite3_bind_parameter_count(*step))
    return job_fail(job, "the step of a scan can use no parameter but $table; carry the value in a column");
  if (sqlite3_column_count(*step) <= 1 + MAX_SCAN_COLUMNS) return SQLITE_OK;
  return job_fail(job, "a scan carries at most %d columns besides id; join the others in its step", MAX_SCAN_COLUMNS);
}

static int run_scan(Run *run, const Rows *rows, sqlite3_stmt *step) {
  Scan *scan = &run->scan;
  scan->column_count = (uint32_t)sqlite3_column_count(step) - 1;
  scan->is_aggregating = sqlite3_value_int(rows->arguments[3]);
  TRY(graph_add_edges(&scan->graph, rows));
  TRY(graph_finish(&scan->graph));
  TRY(add_first_rows(scan, rows));
  for (scan_next_batch(scan, &run->batch); run->batch.count; scan_next_batch(scan, &run->batch))
    TRY(run_step(scan, step, rows->job));
  return SQLITE_OK;
}

static int check_nesting(Runs *runs, Job *job) {
  if (runs->depth == MAX_SCAN_DEPTH) {
    return job_fail(job, "scans nest more than %d deep, which is the limit; check that no step reads its own scan",
                    MAX_SCAN_DEPTH);
  }
  if (!runs->depth || thread_stack_room(&runs->stack) >= STACK_RESERVE) return SQLITE_OK;
  return job_fail(job, "scans nest too deep for this thread's stack of %d KiB; use a thread with a larger stack",
                  (int)(runs->stack.size >> 10));
}

static int open_run(Rows *rows) {
  Runs *runs = rows->host;
  TRY(check_nesting(runs, rows->job));
  Run *outer = runs->innermost, *run = ((RunReference *)rows->state)->run = items_new_filled(1, sizeof *run, 0);
  if (!run) return SQLITE_NOMEM;
  run->references = 1;
  runs->innermost = run;
  runs->depth++;
  sqlite3_stmt *step = NULL;
  int rc = prepare_step(rows, &step);
  if (!rc) rc = run_scan(run, rows, step);
  sqlite3_finalize(step);
  runs->depth--;
  runs->innermost = outer;
  rows->count = run->scan.ids.count;
  return rc;
}

static int open_batch(Rows *rows) {
  Run *run = ((Runs *)rows->host)->innermost;
  if (!run) return job_fail(rows->job, "only the step of a scan has a batch; use the macros of graphs.scan");
  ((RunReference *)rows->state)->run = run;
  run->references++;
  Message *messages = items_new(run->batch.count, sizeof *messages);
  if (!messages) return SQLITE_NOMEM;
  if (run->batch.count) memcpy(messages, run->batch.items, run->batch.count * sizeof *messages);
  return rows_take_array(rows, &((Batch){messages, run->batch.count}));
}

static void release_run(void *state) {
  Run *run = ((RunReference *)state)->run;
  if (!run || --run->references) return;
  scan_free(&run->scan);
  array_free(&run->batch);
  sqlite3_free(run);
}

static const Scan *scan_at(const At *at) { return &((const RunReference *)at->rows->state)->run->scan; }

static Cell value_in_row(const At *at, uint32_t row) {
  const Scan *scan = scan_at(at);
  size_t column = at->column->parameter;
  return column < scan->column_count ? *chunked_at(&scan->values[column], row) : cell_null();
}

static Cell get_id(const At *at) { return cell_integer(*chunked_at(&scan_at(at)->ids, at->row)); }
static Cell get_value(const At *at) { return value_in_row(at, at->row); }

static const Message *message_at(const At *at) { return at_item(at); }
static Cell get_sent_id(const At *at) { return cell_integer(scan_at(at)->graph.ids.items[message_at(at)->node]); }
static Cell get_sent_value(const At *at) { return value_in_row(at, message_at(at)->row); }

#define VALUE(get, n) \
  { "value_" #n, "", get, n, UNINDEXED }
#define VALUES(get)                                                                                                \
  VALUE(get, 0), VALUE(get, 1), VALUE(get, 2), VALUE(get, 3), VALUE(get, 4), VALUE(get, 5), VALUE(get, 6),         \
      VALUE(get, 7), VALUE(get, 8), VALUE(get, 9), VALUE(get, 10), VALUE(get, 11), VALUE(get, 12), VALUE(get, 13), \
      VALUE(get, 14), VALUE(get, 15)

static const Column run_columns[] = {{"id", "INTEGER", get_id}, VALUES(get_value), {0}};
static const Column batch_columns[] = {{"id", "INTEGER", get_sent_id}, VALUES(get_sent_value), {0}};

static const Table tables[] = {
    {"_graph_scan_run", run_columns, .typical_rows = 100000, open_run, sizeof(RunReference), release_run,
     .arguments = {"in_edges", "in_rows", "in_step", "in_is_aggregating"}, .required_arguments = 4,
     .is_direct_only = true, .is_volatile = true},
    {"_graph_scan_batch", batch_columns, .typical_rows = 100, open_batch, sizeof(RunReference), release_run,
     .is_direct_only = true, .is_volatile = true},
};

static void release_runs(void *host) {
  Runs *runs = host;
  if (!--runs->references) sqlite3_free(runs);
}

int graph_scans_register(sqlite3 *db) {
  Runs *runs = items_new_filled(1, sizeof *runs, 0);
  if (!runs) return SQLITE_NOMEM;
  runs->references = 1;
  int rc = SQLITE_OK;
  for (size_t i = 0; !rc && i < COUNT_OF(tables); i++) {
    runs->references++;
    rc = table_module_register(db, tables[i].name, (TableModule){&tables[i], .host = runs, .release = release_runs});
  }
  release_runs(runs);
  return rc;
}
