/* System calls. The mappings that told 32-bit tasks from others are not saved, so the calls are not worked out again.
 */
#include "vtab/import/saved/parts.h"

static int restore_syscall(Scan *row, void *context) {
  (void)context;
  Restorer *restorer = row->restorer;
  GivenSyscall call = {scan_number_or(row, 0, NO_VALUE),
                       scan_number_or(row, 1, NO_VALUE),
                       scan_text(row, 2),
                       scan_text(row, 3),
                       scan_text(row, 4),
                       scan_optional_id(row, 5, restorer->samples),
                       scan_optional_id(row, 6, restorer->samples)};
  TRY(require(row, call.enter == NO_ID ? call.exit != NO_ID : call.enter < call.exit));
  return builder_append_chunked(restorer->builder, syscalls, call);
}

int syscalls_restore(Restorer *restorer) {
  if (!saved_file_has(restorer->file, "perf_syscall", "id")) return SQLITE_OK;
  return scan_all(restorer,
                  "SELECT number, ret, name, error, args, sample_id, end_sample_id FROM @perf_syscall ORDER BY id",
                  restore_syscall, NULL);
}
