/* SQLite stores an index exactly as it stores a WITHOUT ROWID table whose primary key is the indexed column and the
 * row's key. Such a table is therefore filled in sorted order, and then relabelled as an index in sqlite_schema. */
#include "ext/save/presorted_index.h"

#include "vtab/engine/module.h"
#include "vtab/engine/rows.h"

/* This stops at a NULL, which a primary key cannot hold. The caller then uses a plain CREATE INDEX. */
static int list_entries(const PresortedIndex *index, Rows *rows, KeyedColumn *entries, const Job *caller) {
  const Column *column = table_column_named(rows->table, index->column),
               *key = table_column_named(rows->table, index->key);
  TRY(chunked_reserve(entries, rows->count));
  for (uint32_t row = 0; row < rows->count; row++) {
    TRY(job_poll_at(caller, row));
    Cell value = rows_cell(rows, column, row);
    if (value.kind != CELL_INTEGER) break;
    TRY(chunked_push(entries, (Keyed){sort_key_of(value.integer), (uint32_t)rows_cell(rows, key, row).integer}));
  }
  return SQLITE_OK;
}

static int open_entries(Rows *rows) { return rows_use_chunked(rows, (const KeyedColumn *)rows->host); }
static Cell get_value(const At *at) {
  return cell_integer((int64_t)(((const Keyed *)at_item(at))->key ^ sort_key_of(0)));
}

static const Column entry_columns[] = {
    {"value", "INTEGER", get_value},
    {"key", "INTEGER", FIELD(Keyed, id)},
    {0},
};
static const Table entry_table = {"live_entry", entry_columns, .open = open_entries};

static int write_entries(const PresortedIndex *index, KeyedColumn *entries, const char *definition, Job *writer) {
  TRY(keyed_column_sort(entries));
  TRY(job_adopt_error(writer, sqlite3_db_config(writer->db, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL)));
  TRY(table_module_register(writer->db, entry_table.name, (TableModule){&entry_table, .host = entries}));
  return job_exec(writer,
                  "CREATE TABLE %s(value, key, PRIMARY KEY (value, key)) WITHOUT ROWID;"
                  "INSERT INTO %s SELECT * FROM live_entry;"
                  "PRAGMA writable_schema = ON;"
                  "UPDATE sqlite_schema SET type = 'index', tbl_name = %Q, sql = %Q WHERE name = %Q;"
                  "PRAGMA writable_schema = RESET",
                  index->name, index->name, index->table, definition, index->name);
}

int presorted_index_create(const PresortedIndex *index, Rows rows, Job *writer, const Job *caller) {
  rows.table = index->source;
  TRY(rows_open(&rows, (sqlite3_value *[MAX_ARGUMENTS]){0}, writer));
  KeyedColumn entries = {0};
  char *definition = sqlite3_mprintf("CREATE INDEX %s ON %s(%s)", index->name, index->table, index->column);
  int rc = definition ? list_entries(index, &rows, &entries, caller) : SQLITE_NOMEM;
  if (!rc)
    rc = entries.count == rows.count ? write_entries(index, &entries, definition, writer)
                                     : job_exec(writer, "%s", definition);
  sqlite3_free(definition);
  chunked_free(&entries);
  rows_close(&rows);
  return rc;
}
