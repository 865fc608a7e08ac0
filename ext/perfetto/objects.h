/* The views and tables that scripts make in the temp schema. A comment in each one's SQL marks it as the dialect's and
 * names its module, so creating one is a single statement that a rollback undoes whole. */
#pragma once

#include "vtab/base/job.h"

#define RESULT_VIEW "perfetto_result"

/* Sets *module, which the caller frees, to the module that made the object of that name, "" if a script did, or NULL
 * if there is none. Fails if the name is a user's or a profile's, which an object would hide. */
int object_owner(const char *name, char **module, Job *job);

/* Like object_owner, but does not fail if the name is a user's or a profile's. */
int object_module(const char *name, char **module, Job *job);

/* These replace any object of that name, and restore it if the new one cannot be read. */
int object_put_view(const char *name, const char *query, const char *module, Job *job);
int object_put_table(const char *name, int64_t table_id, const char *module, Job *job);

/* Creates a view or a virtual table that was written in SQLite's own syntax. `rest` is what follows the name. For a
 * script, the name must be free. */
int object_put_plain(const char *name, bool makes_view, const char *rest, const char *module, Job *job);

/* Does nothing unless the name is one of the dialect's. */
int object_drop(const char *name, Job *job);

int objects_drop_module(const char *module, Job *job);

/* Drops the dialect's views that can no longer be read. A view over a missing table would make every ALTER TABLE on the
 * connection fail. */
int objects_drop_broken_views(Job *job);

/* The id of the stored table under that name, or 0. */
int object_table_id(const char *name, int64_t *table_id, Job *job);

/* Whether any object still refers to the stored table. */
int object_table_is_used(int64_t table_id, bool *is_used, Job *job);

/* Makes SQLite compile every prepared statement again before its next run. */
int statements_expire(Job *job);
