/* The modules for CREATE VIRTUAL TABLE that Perfetto has: span joins, and equal buckets of time. */
#pragma once

#include "vtab/engine/module.h"
#include "vtab/engine/runtime_table.h"

int span_joins_register(sqlite3 *db);  /* span_join_table.c */
int time_window_register(sqlite3 *db); /* window_table.c */

/* Like table_module_register, but leaves alone a module of that name that the connection has. */
int span_module_register(sqlite3 *db, const char *name, TableModule module);

/* Ends a module's `find`: gives the new table to the engine, or frees it if `rc` is a failure. Gives `rc` back. */
int span_module_hand_over(RuntimeTable *table, int rc, Rows *rows);
