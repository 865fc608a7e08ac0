/* A table as a declaration: its columns, and a function that produces its rows. One virtual-table module serves them
 * all, with lookups, ranges and ordering, so a new table needs no callbacks of its own. */
#pragma once

#include <math.h>

#include "vtab/base/job.h"
#include "vtab/base/sort.h"

typedef enum {
  CELL_NULL,
  CELL_INTEGER,
  CELL_REAL,
  CELL_TEXT,       /* ends with a NUL and outlives the query */
  CELL_SIZED_TEXT, /* `size` bytes, which SQLite copies */
  CELL_BLOB,       /* `size` bytes, which SQLite copies */
  CELL_NO_MEMORY,
} CellKind;

typedef struct {
  CellKind kind;
  uint32_t size;
  union {
    int64_t integer;
    double real;
    const char *text;
  };
} Cell;

typedef struct Column Column;
typedef struct Table Table;

/* Something that tables read, and that builds its parts when they are first needed. A table's or a column's `needs`
 * has a bit for each part, and only the dataset knows what the bits mean. */
typedef struct {
  int (*prepare)(void *dataset, unsigned needs, Job *job);
  bool (*is_ready)(const void *dataset, unsigned needs);
  void (*retain)(void *dataset);
  void (*release)(void *dataset);
} DatasetKind;

typedef struct {
  const DatasetKind *kind; /* NULL for a table that reads none */
  void *data;
} Dataset;

/* A table's contents. Those of a table without arguments are made once and kept. */
typedef struct {
  const Table *table;
  Dataset dataset;
  void *host; /* what the module was registered with */
  void *kept; /* the table's own state that lasts from one call on a cursor to the next */

  /* These two are set only during `open`. An argument that was left out is NULL; the other values outlive the rows. */
  Job *job;
  sqlite3_value **arguments;

  uint32_t count;
  void *state;  /* Table.state_size bytes, zeroed before `open` */
  unsigned met; /* the needs that are known to be prepared */

  /* The structs that FIELD columns read, in a plain array or in chunks. */
  const void *items;
  const char *const *chunks;
  size_t item_size;
  bool owns_items;

  Buffer scratch;
  struct Indexes *indexes; /* NULL until one is wanted */
} Rows;

/* The place of a cell. */
typedef struct {
  Rows *rows;
  const void *dataset;
  const Column *column;
  uint32_t row;
} At;

enum {
  SORTED = 1,          /* integers that never fall from row to row, NULLs first */
  ROW_ID = 2 | SORTED, /* the row's number */
  COMMON = 4,          /* few distinct values, so a lookup by this column leaves many rows */
  UNINDEXED = 8,       /* too costly to compute for every row in advance, or of no one type */

  /* For a sorted column of times. The table is opened before it is declared, so that the planner has its real size, and
   * so that the column can be NOT NULL if it is. Only then does SQLite stop a search for min() at the first row. */
  TIMELINE = 16,
};

/* Looks up text in a table that has far too many rows for an index. The table's rows come in blocks, within which all
 * sorted columns are equal. A match is a Keyed whose key is the first row of a block. */
typedef struct {
  /* Appends the matches for any text with this cell_key, or only for `exact` if that is set. It subtracts its steps
   * from *budget, and stops if the budget runs out. */
  int (*find)(Rows *rows, uint64_t key, const Cell *exact, int64_t *budget, KeyedColumn *matches);
  /* Lists up to `most` rows of a match, in order. */
  int (*expand)(Rows *rows, Keyed match, uint32_t most, KeyedColumn *found);
} TextSearch;

struct Column {
  const char *name, *type;
  Cell (*get)(const At *at);
  size_t parameter; /* for `get`: the offset of a field, or whatever else it needs */
  unsigned flags;
  unsigned needs;
  uint32_t (*via)(const At *at);  /* optional; maps the row to the one that `get` reads, or to NO_ID */
  void (*prefetch)(const At *at); /* optional; prefetches what `get` will read for a row */
  const TextSearch *search;
  uint32_t rows_per_key;   /* for the planner, until it can look at the rows */
  bool has_range_index;    /* bounds on these unsorted integers use an index in their order */
  const Column *range_key; /* optional; that index is first grouped by this column */
};

enum { MAX_ARGUMENTS = 16 };

struct Table {
  const char *name;
  const Column *columns; /* ends with a zeroed one */
  unsigned needs;
  uint32_t typical_rows;   /* for the planner, until the real number is known */
  int (*open)(Rows *rows); /* sets `count`, and the items or the state that the columns read */
  size_t state_size;
  void (*clear)(void *state);               /* frees what the state holds, even if `open` failed; may be NULL */
  const char *arguments[MAX_ARGUMENTS + 1]; /* the names of the hidden columns that take the arguments */
  uint8_t required_arguments;
  bool is_direct_only; /* a function that may read files, so no stored view or trigger may call it */
  bool is_volatile;    /* its rows are never kept from one query to the next */
  void (*free_kept)(void *kept);

  /* For a table whose columns depend on its dataset: replaces *table with the real declaration, which the caller
   * releases even after a failure. */
  int (*declare)(void *dataset, const Table **table, Job *job);

  /* For a table declared at run time, which lives as long as something refers to it. */
  uint32_t *references;
  void (*destroy)(const Table *table);
};

static inline bool column_is_row_id(const Column *column) { return (column->flags & ROW_ID) == ROW_ID; }
static inline bool column_is_text(const Column *column) { return *column->type == 'T'; }
static inline bool column_is_number(const Column *column) { return *column->type == 'I' || *column->type == 'R'; }

void table_retain(const Table *table);
void table_release(const Table *table);

static inline Cell cell_null(void) { return (Cell){.kind = CELL_NULL}; }
static inline Cell cell_no_memory(void) { return (Cell){.kind = CELL_NO_MEMORY}; }
static inline Cell cell_integer(int64_t value) { return (Cell){CELL_INTEGER, .integer = value}; }
static inline Cell cell_id(uint32_t id) { return id == NO_ID ? cell_null() : cell_integer(id); }
static inline Cell cell_optional(int64_t value) { return value == NO_VALUE ? cell_null() : cell_integer(value); }
static inline Cell cell_real(double value) { return isnan(value) ? cell_null() : (Cell){CELL_REAL, .real = value}; }
static inline Cell cell_text(const char *text) { return text ? (Cell){CELL_TEXT, .text = text} : cell_null(); }

/* For text that may be freed before the query ends. */
static inline Cell cell_copy(const char *text) {
  return text ? (Cell){CELL_SIZED_TEXT, (uint32_t)strlen(text), .text = text} : cell_null();
}

/* The text just put in Rows.scratch by a call that gave `rc`. */
static inline Cell cell_scratch(const Rows *rows, int rc) {
  if (rc) return cell_no_memory();
  return (Cell){CELL_SIZED_TEXT, rows->scratch.count,
                .text = rows->scratch.count ? (const char *)rows->scratch.items : ""};
}

/* Text and blobs are borrowed from the value. */
Cell value_cell(sqlite3_value *value);

/* Makes the cell the result of a column or a function. */
static inline int cell_return(Cell cell, sqlite3_context *context) {
  if (cell.kind == CELL_INTEGER) {
    sqlite3_result_int64(context, cell.integer);
  } else if (cell.kind == CELL_REAL) {
    sqlite3_result_double(context, cell.real);
  } else if (cell.kind == CELL_TEXT) {
    sqlite3_result_text(context, cell.text, -1, SQLITE_STATIC);
  } else if (cell.kind == CELL_SIZED_TEXT) {
    sqlite3_result_text(context, cell.text, (int)cell.size, SQLITE_TRANSIENT);
  } else if (cell.kind == CELL_BLOB) {
    sqlite3_result_blob(context, cell.text, (int)cell.size, SQLITE_TRANSIENT);
  }
  return cell.kind == CELL_NO_MEMORY ? SQLITE_NOMEM : SQLITE_OK;
}

/* An integer wherever that is exact. */
static inline Cell cell_weight(Weight value) {
  bool is_integer = value >= -0x1p63L && value < 0x1p63L && value == (int64_t)value;
  return is_integer ? cell_integer((int64_t)value) : cell_real((double)value);
}

static inline Cell cell_percent(Weight part, Weight whole) { return cell_real(percent_of(part, whole)); }

static inline const void *rows_item(const Rows *rows, uint32_t row) {
  return rows->chunks ? rows->chunks[row >> CHUNK_BITS] + row % CHUNK_ITEMS * rows->item_size
                      : (const char *)rows->items + row * rows->item_size;
}

static inline const void *at_item(const At *at) { return rows_item(at->rows, at->row); }

#define rows_use_array(rows, array)                                                                            \
  ((rows)->items = (array)->items, (rows)->count = (array)->count, (rows)->item_size = sizeof *(array)->items, \
   SQLITE_OK)

#define rows_use_chunked(rows, array)                                                     \
  ((rows)->chunks = (const char *const *)(array)->chunks, (rows)->count = (array)->count, \
   (rows)->item_size = sizeof **(array)->chunks, SQLITE_OK)

/* Like rows_use_array, and the rows own the array from now on. */
#define rows_take_array(rows, array) ((rows)->owns_items = true, rows_use_array(rows, array))

Cell get_row_id(const At *at);
Cell get_null(const At *at);
Cell get_constant(const At *at); /* the column's `parameter` */

Cell get_field_id(const At *at);
Cell get_field_int32(const At *at);
Cell get_field_optional(const At *at);
Cell get_field_bits(const At *at);
Cell get_field_bool(const At *at);
Cell get_field_real(const At *at);
Cell get_field_weight(const At *at);
Cell get_field_text(const At *at);

/* A column's getter and parameter for a field of Rows.items. The field's type says what stands for NULL: NO_ID in a
 * uint32_t, NO_VALUE in an int64_t, NaN in a double. A uint64_t shows its bits as a signed number. */
// clang-format off
#define FIELD(Item, member)                \
  _Generic(((Item *)0)->member,            \
           uint32_t: get_field_id,         \
           int32_t: get_field_int32,       \
           int64_t: get_field_optional,    \
           uint64_t: get_field_bits,       \
           bool: get_field_bool,           \
           double: get_field_real,         \
           Weight: get_field_weight,       \
           const char *: get_field_text),  \
  offsetof(Item, member)
// clang-format on
