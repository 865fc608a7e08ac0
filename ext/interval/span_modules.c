#include "ext/interval/span_modules.h"

int span_module_register(sqlite3 *db, const char *name, TableModule module) {
  sqlite3_stmt *list;
  int rc = sqlite3_prepare_v2(db, "PRAGMA module_list", -1, &list, NULL);
  while (list && (rc = sqlite3_step(list)) == SQLITE_ROW) {
    if (!sqlite3_stricmp((const char *)sqlite3_column_text(list, 0), name)) break;
  }
  sqlite3_finalize(list);
  if (rc != SQLITE_ROW && rc != SQLITE_NOMEM) return table_module_register(db, name, module);
  if (module.release) module.release(module.host);
  return rc == SQLITE_ROW ? SQLITE_OK : rc;
}

int span_module_hand_over(RuntimeTable *table, int rc, Rows *rows) {
  if (rc) {
    table_release(&table->table);
    return rc;
  }
  table->references = 0; /* the engine takes the only one */
  rows->table = &table->table;
  return SQLITE_OK;
}
