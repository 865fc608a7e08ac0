/* Thread states and stays on CPUs. The switches behind them are not saved. */
#include "vtab/import/saved/parts.h"

typedef struct {
  Schedule schedule;
  Map name_by_text;
  int64_t last_start;
} ScheduleScan;

static int find_name(ScheduleScan *scan, const Scan *row, int column, uint16_t *name) {
  uint32_t id = map_get(&scan->name_by_text, key_of_text(scan_chars(row, column)));
  if (id == NO_ID) {
    TRY(require(row, scan->schedule.names.count < NO_STATE));
    TRY(map_intern(&scan->name_by_text, key_of_text(scan_chars(row, column)), &scan->schedule.names, &id,
                   state_named(scan_text(row, column))));
  }
  *name = (uint16_t)id;
  return SQLITE_OK;
}

/* Both tables start with id, ts, dur, ts_end, cpu and utid. */
static Period read_period(ScheduleScan *scan, const Scan *row) {
  Period period = {scan_number(row, 1), scan_number_or(row, 3, NO_VALUE), scan_number(row, 2) != -1};
  bool has_valid_end = period.end >= period.start || (period.end == NO_VALUE && !period.has_ended);
  require(row, scan_number(row, 0) == row->number && period.start >= scan->last_start && has_valid_end);
  scan->last_start = period.start;
  return period;
}

static int restore_stay(Scan *row, void *context) {
  ScheduleScan *scan = context;
  Stay stay = {read_period(scan, row), (uint16_t)scan_number_or(row, 4, NO_CPU),
               .priority = (int16_t)scan_number_or(row, 7, INT16_MIN), scan_id(row, 5, row->restorer->threads)};
  TRY(find_name(scan, row, 6, &stay.end_state));
  return chunked_push(&scan->schedule.stays, stay);
}

static int restore_state(Scan *row, void *context) {
  ScheduleScan *scan = context;
  const Restorer *restorer = row->restorer;
  ThreadState state = {read_period(scan, row),
                       .cpu = (uint16_t)scan_number_or(row, 4, NO_CPU),
                       .utid = scan_id(row, 5, restorer->threads),
                       .waker = scan_optional_id(row, 7, restorer->threads),
                       .waker_state = scan_optional_id(row, 8, (IdSpan){0, row->number}),
                       .in_interrupt = (int8_t)scan_number_or(row, 9, -1),
                       .sample = scan_optional_id(row, 10, restorer->samples),
                       .is_creation = scan_number(row, 11)};
  TRY(find_name(scan, row, 6, &state.name));
  return chunked_push(&scan->schedule.states, state);
}

#define STATES_WITH(is_creation)                                                                             \
  "SELECT id, ts, dur, ts_end, cpu, utid, state, waker_utid, waker_id, irq_context, sample_id, " is_creation \
  " "                                                                                                        \
  "FROM @thread_state ORDER BY id"

/* Format 1 does not say which states began with their thread, but it has the samples that did. */
static const char states_of_format_1[] = STATES_WITH(
    "iif(waker_utid NOT NULL, ts IN (SELECT ts FROM @perf_sample WHERE event_id IN ("
    "SELECT id FROM @_event WHERE identity = 'sched:sched_wakeup_new')), 0)");

static int read_schedule(Restorer *restorer, ScheduleScan *scan) {
  int64_t wakeup_events;
  TRY(scan_all(restorer, "SELECT id, ts, dur, ts_end, cpu, utid, end_state, priority FROM @sched ORDER BY id",
               restore_stay, scan));
  scan->last_start = 0;
  TRY(scan_all(restorer,
               restorer->file->format == 1 ? states_of_format_1 : STATES_WITH("id IN (SELECT id FROM @_creation)"),
               restore_state, scan));
  TRY(scan_one(restorer,
               "SELECT count(*) FROM @_event WHERE identity IN ('sched:sched_waking', 'sched:sched_wakeup') AND "
               "(EXISTS (SELECT 1 FROM @thread_state) OR 'sched:sched_switch' IN (SELECT identity FROM @_event))",
               &wakeup_events));
  scan->schedule.has_wakeups = wakeup_events;
  builder_adopt_schedule(restorer->builder, &scan->schedule);
  return SQLITE_OK;
}

int schedule_restore(Restorer *restorer) {
  ScheduleScan scan = {0};
  int rc = read_schedule(restorer, &scan);
  schedule_free(&scan.schedule);
  map_free(&scan.name_by_text);
  return rc;
}
