/* What lay at each data address. A saved file has these names instead of address spaces and binaries. */
#include "vtab/import/saved/parts.h"

static int restore_names(Scan *row, void *builder) {
  uint32_t sample = scan_id(row, 0, row->restorer->samples);
  const char *mapping = scan_text(row, 1), *symbol = scan_text(row, 2);
  TRY(row->restorer->fault);
  return builder_name_data(builder, sample, mapping, symbol);
}

int data_names_restore(Restorer *restorer) {
  if (!saved_file_has(restorer->file, "perf_memory", "data_mapping")) return SQLITE_OK;
  return scan_all(restorer, "SELECT sample_id, data_mapping, data_symbol FROM @perf_memory", restore_names,
                  restorer->builder);
}
