/* Reads the tables of a saved file. The file may come from anyone, so every id is checked. */
#pragma once

#include "vtab/import/importer.h"
#include "vtab/import/saved/format.h"

typedef struct {
  sqlite3 *db;
  const char *schema;
  bool is_borrowed; /* the connection is the user's */
  int format;
  bool has_inlines;
  uint32_t first_file, file_count; /* in the model */
  IdArray events;                  /* the model's id for each */
} SavedFile;

/* For the tables that format 1 lacks, and that a later file may lack. */
static inline bool saved_file_has(const SavedFile *file, const char *table, const char *column) {
  return file->format > 1 && schema_has_column(file->db, file->schema, table, column);
}

/* The model's ids for one of the file's tables. The file counts them from 0, and the model from `first`. */
typedef struct {
  uint32_t first, count;
} IdSpan;

/* The state of reading one file. Start with only `file`, `builder` and `job` set. */
typedef struct {
  SavedFile *file;
  Builder *builder;
  Job job;   /* on the file's connection */
  int fault; /* the first fault: SQLITE_CORRUPT for an impossible value, or SQLITE_NOMEM */
  IdSpan runs, processes, threads, functions, mappings, lines, frames, callsites, counters, samples;
  IdArray spaces; /* the model's id for each; empty if the file has none */
} Restorer;

typedef struct {
  Restorer *restorer;
  sqlite3_stmt *statement;
  bool has_row;
  uint32_t number; /* of the row */
} Scan;

/* Moves to the first row. In `query`, @ stands for the schema. The caller closes the scan whatever happens. */
int scan_open(Scan *scan, Restorer *restorer, const char *query);

/* Moves to the next row. Fails with the restorer's fault if it has one. */
int scan_next(Scan *scan);
void scan_close(Scan *scan);

/* Calls `restore` for each row. */
int scan_all(Restorer *restorer, const char *query, int (*restore)(Scan *row, void *context), void *context);

/* Sets *number to the query's first value, or to 0 if it gives none. */
int scan_one(Restorer *restorer, const char *query, int64_t *number);

/* Notes a fault unless the condition holds. Gives the restorer's fault. */
static inline int require(const Scan *row, bool condition) {
  if (!condition && !row->restorer->fault) row->restorer->fault = SQLITE_CORRUPT;
  return row->restorer->fault;
}

/* Each sqlite3_column_ call takes a lock and checks for errors, so the value is fetched once and read directly. */
static inline sqlite3_value *scan_value(const Scan *row, int column) {
  return sqlite3_column_value(row->statement, column);
}

/* 0 for NULL. */
static inline int64_t scan_number(const Scan *row, int column) { return sqlite3_value_int64(scan_value(row, column)); }

static inline int64_t scan_number_or(const Scan *row, int column, int64_t fallback) {
  sqlite3_value *value = scan_value(row, column);
  int64_t number = sqlite3_value_int64(value);
  return number || sqlite3_value_type(value) != SQLITE_NULL ? number : fallback;
}

/* NaN for NULL. */
static inline double scan_real(const Scan *row, int column) {
  sqlite3_value *value = scan_value(row, column);
  return sqlite3_value_type(value) == SQLITE_NULL ? NAN : sqlite3_value_double(value);
}

/* The 64 bits of a value that SQL has as an INTEGER, or above 63 bits as a REAL. */
uint64_t value_bits(sqlite3_value *value);

/* These three turn an id of the file into the model's. They give NO_ID after a fault; the first also does for NULL. */
static inline uint32_t scan_optional_id(const Scan *row, int column, IdSpan span) {
  int64_t id = scan_number_or(row, column, NO_VALUE);
  return id == NO_VALUE || require(row, (uint64_t)id < span.count) ? NO_ID : span.first + (uint32_t)id;
}

static inline uint32_t scan_id(const Scan *row, int column, IdSpan span) {
  uint32_t id = scan_optional_id(row, column, span);
  require(row, id != NO_ID);
  return id;
}

static inline uint32_t scan_event(const Scan *row, int column) {
  const IdArray *events = &row->restorer->file->events;
  uint32_t id = scan_id(row, column, (IdSpan){0, events->count});
  return id == NO_ID ? NO_ID : events->items[id];
}

/* Checks that the id in the first column is the next in the span, and lengthens the span by one. */
static inline int scan_count(const Scan *row, IdSpan *span) {
  return require(row, scan_number(row, 0) == span->count++);
}

/* Whether the scan is at a row whose first column is `id`. */
static inline bool scan_is_at(const Scan *scan, uint32_t id) { return scan->has_row && scan_number(scan, 0) == id; }

/* Valid until the next row; NULL for NULL. */
const char *scan_chars(const Scan *row, int column);

/* Like scan_chars, but the text is pooled. */
const char *scan_text(const Scan *row, int column);
