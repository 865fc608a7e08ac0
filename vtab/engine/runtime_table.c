#include "vtab/engine/runtime_table.h"

void *runtime_table_new(size_t size, const char *name, void (*destroy)(const Table *)) {
  RuntimeTable *table = items_new_filled(1, size, 0);
  if (!table) return NULL;
  table->references = 1;
  table->table =
      (Table){arena_copy(&table->names, name, strlen(name)), .references = &table->references, .destroy = destroy};
  if (table->table.name) return table;
  sqlite3_free(table);
  return NULL;
}

void runtime_table_free(const Table *table) {
  RuntimeTable *runtime = (RuntimeTable *)table;
  array_free(&runtime->columns);
  arena_free(&runtime->names);
  sqlite3_free(runtime);
}

int runtime_table_add(RuntimeTable *table, Column column) {
  column.name = arena_copy(&table->names, column.name, strlen(column.name));
  if (!column.name) return SQLITE_NOMEM;
  TRY(array_reserve(&table->columns, table->columns.count + 2));
  table->columns.items[table->columns.count++] = column;
  table->columns.items[table->columns.count] = (Column){0};
  table->table.columns = table->columns.items;
  return SQLITE_OK;
}
