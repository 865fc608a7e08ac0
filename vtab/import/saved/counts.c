/* The rows of perf_stat. */
#include "vtab/import/saved/parts.h"

static int restore_count(Scan *row, void *context) {
  (void)context;
  const SavedFile *file = row->restorer->file;
  Count count = {scan_event(row, 0),
                 scan_id(row, 1, (IdSpan){file->first_file, file->file_count}),
                 .cpu = scan_optional_id(row, 2, (IdSpan){0, NO_ID}),
                 .tid = scan_optional_id(row, 3, (IdSpan){0, NO_ID}),
                 .ts = scan_number(row, 4),
                 .dur = scan_number(row, 5),
                 .value = scan_real(row, 6),
                 .raw_value = scan_number_or(row, 7, NO_VALUE),
                 .time_enabled = scan_number_or(row, 8, NO_VALUE),
                 .time_running = scan_number_or(row, 9, NO_VALUE)};
  TRY(require(row, isnan(count.value) || count.value >= 0));
  return builder_append_chunked(row->restorer->builder, counts, count);
}

int counts_restore(Restorer *restorer) {
  if (!saved_file_has(restorer->file, "perf_stat", "raw_value")) return SQLITE_OK;
  return scan_all(restorer,
                  "SELECT event_id, file_id, cpu, tid, ts, dur, value, raw_value, time_enabled, time_running "
                  "FROM @perf_stat ORDER BY rowid",
                  restore_count, NULL);
}
