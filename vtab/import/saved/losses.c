/* The spans of time in which the kernel lost records. */
#include "vtab/import/saved/parts.h"

static int restore_loss(Scan *row, void *context) {
  const SavedFile *file = context;
  Loss loss = {scan_number(row, 1), scan_number(row, 2), scan_id(row, 0, (IdSpan){file->first_file, file->file_count})};
  TRY(require(row, loss.since <= loss.until));
  return builder_append(row->restorer->builder, losses, loss);
}

/* Format 1 says only whether any records were lost, so its loss spans all time. */
int losses_restore(Restorer *restorer) {
  return scan_all(restorer,
                  saved_file_has(restorer->file, "_loss", "since")
                      ? "SELECT file_id, since, until FROM @_loss"
                      : "SELECT 0, -1, 0x7fffffffffffffff FROM @perf_health WHERE topic = 'lost'",
                  restore_loss, restorer->file);
}
