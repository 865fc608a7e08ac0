#include "vtab/tables/views.h"

/* This uses subqueries rather than joins, so that rows stay in time order and a column costs only when it is read. An
 * event's name may have more after the tracepoint's, as in sched:sched_switch:k and sched:sched_switch/period=1/. */
static const char ftrace_event[] =
    "SELECT s.id AS id, s.ts AS ts,"
    " (SELECT substr(rest, 1, instr(rest, ':') - 1) FROM"
    "  (SELECT id, replace(substr(name, instr(name, ':') + 1), '/', ':') || ':' AS rest FROM perf_event) e"
    "  WHERE e.id = s.perf_session_id) AS name,"
    " s.cpu AS cpu, s.utid AS utid, s.id AS arg_set_id,"
    " CAST((SELECT json_extract(fields, '$.common_flags') FROM perf_script WHERE sample_id = s.id AND fields NOT NULL)"
    "  AS INTEGER) AS common_flags,"
    " s.cpu AS ucpu "
    "FROM perf_sample s WHERE +s.perf_session_id IN (SELECT id FROM perf_event WHERE type = 2)";

/* A field that is not an array is treated as an array of one item. A payload has fewer than 65,536 bytes, so the three
 * parts of an id do not overlap. */
static const char args[] =
    "SELECT (s.sample_id << 32) + (field.rowid << 16) + item.key AS id, s.sample_id AS arg_set_id,"
    " CAST(field.key AS TEXT) AS flat_key,"
    " CAST(field.key || iif(field.type = 'array', '[' || item.key || ']', '') AS TEXT) AS key,"
    " CAST(iif(item.type = 'integer', item.atom, NULL) AS INTEGER) AS int_value,"
    " CAST(iif(item.type = 'text', item.atom, NULL) AS TEXT) AS string_value,"
    " CAST(NULL AS REAL) AS real_value, iif(item.type = 'text', 'string', 'int') AS value_type,"
    " CAST(item.atom AS TEXT) AS display_value "
    "FROM perf_script s CROSS JOIN json_each(s.fields) field"
    " CROSS JOIN json_each(iif(field.type = 'array', field.value, json_array(field.atom))) item "
    "WHERE field.key NOT GLOB 'common_*' AND field.type != 'null'";

const View profile_views[] = {
    {"perf_sched_slice", "SELECT id, ts, dur, cpu, utid, end_state, priority, ucpu FROM sched"},
    {"perf_ftrace_event", ftrace_event},
    {"perf_args", args},
    {0},
};
