/* perf_stat, the counts that perf stat record wrote. */
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

static int open_counts(Rows *rows) { return rows_use_chunked(rows, &rows_model(rows)->counts); }
static uint32_t count_to_event(const At *at) { return ((const Count *)at_item(at))->event; }

static const Column stat_columns[] = {
    {"event", "TEXT", get_event_label, .flags = COMMON, .via = count_to_event},
    {"event_id", "INTEGER", FIELD(Count, event), COMMON},
    {"ts", "INTEGER", FIELD(Count, ts)},
    {"dur", "INTEGER", FIELD(Count, dur)},
    {"cpu", "INTEGER", FIELD(Count, cpu), COMMON},
    {"tid", "INTEGER", FIELD(Count, tid)},
    {"value", "REAL", FIELD(Count, value)},
    {"unit", "TEXT", get_event_unit, .flags = COMMON, .via = count_to_event},
    {"raw_value", "INTEGER", FIELD(Count, raw_value)},
    {"time_enabled", "INTEGER", FIELD(Count, time_enabled)},
    {"time_running", "INTEGER", FIELD(Count, time_running)},
    {"file_id", "INTEGER", FIELD(Count, file), COMMON},
    {0},
};
const Table stat_table = {"perf_stat", stat_columns, STAGE_SAMPLES, 1000, open_counts};
