/* A Table whose columns are only known at run time. */
#pragma once

#include "vtab/base/arena.h"
#include "vtab/engine/table.h"

/* May be the start of a larger struct. */
typedef struct {
  Table table;
  uint32_t references;
  ARRAY(Column) columns;
  Arena names;
} RuntimeTable;

/* A zeroed struct of `size` bytes with one reference, or NULL. `destroy` must end with runtime_table_free. */
void *runtime_table_new(size_t size, const char *name, void (*destroy)(const Table *));
void runtime_table_free(const Table *table);

/* Copies the column's name. */
int runtime_table_add(RuntimeTable *table, Column column);
