/* __intrinsic_window(start, length, quantum): equal buckets of time, which are computed and never stored. */
#include "ext/interval/module_arguments.h"
#include "ext/interval/span_modules.h"

enum { START, LENGTH, QUANTUM, ARGUMENTS };
enum { MOST_BUCKETS = 2000000000 };

typedef struct {
  RuntimeTable runtime;
  int64_t start, dur;
  uint32_t count;
} Window;

static const Window *window_of(const Rows *rows) { return (const Window *)rows->table; }

static Cell get_ts(const At *at) {
  return cell_integer(window_of(at->rows)->start + at->row * window_of(at->rows)->dur);
}

static Cell get_dur(const At *at) { return cell_integer(window_of(at->rows)->dur); }

static const Column columns[] = {
    {"ts", "INTEGER", get_ts, .flags = SORTED},
    {"dur", "INTEGER", get_dur, .flags = UNINDEXED},
    {"quantum_ts", "INTEGER", get_row_id, .flags = ROW_ID},
    {0},
};

static int open_window(Rows *rows) {
  rows->count = window_of(rows)->count;
  return SQLITE_OK;
}

static int read_window(Window *window, int count, const char *const *arguments, Job *job) {
  int64_t numbers[ARGUMENTS], end;
  bool is_valid = count == ARGUMENTS;
  for (int i = 0; is_valid && i < ARGUMENTS; i++)
    is_valid = argument_read_integer(arguments[i], &numbers[i]) && (i == START || numbers[i] >= 0);
  if (!is_valid)
    return job_fail(job,
                    "__intrinsic_window takes three integer literals: a start, and a length and a quantum that "
                    "are not negative");
  int64_t length = numbers[LENGTH], quantum = numbers[QUANTUM];
  int64_t buckets = quantum ? length / quantum + (length % quantum != 0) : 1;
  if (buckets > MOST_BUCKETS)
    return job_fail(job, "__intrinsic_window gives at most %d buckets; use a larger quantum", MOST_BUCKETS);
  if (__builtin_add_overflow(numbers[START], length, &end))
    return job_fail(job, "the end of __intrinsic_window does not fit in 64 bits; use a smaller length");
  window->start = numbers[START];
  window->dur = quantum ? quantum : length;
  window->count = (uint32_t)buckets;
  return SQLITE_OK;
}

static int find_window(Rows *rows, int count, const char *const *words, Job *job) {
  Window *window = runtime_table_new(sizeof *window, words[WORD_TABLE], runtime_table_free);
  if (!window) return SQLITE_NOMEM;
  window->runtime.table.columns = columns;
  window->runtime.table.open = open_window;
  int rc = read_window(window, count - FIRST_ARGUMENT, words + FIRST_ARGUMENT, job);
  return span_module_hand_over(&window->runtime, rc, rows);
}

int time_window_register(sqlite3 *db) {
  return span_module_register(db, "__intrinsic_window", (TableModule){.find = find_window});
}
