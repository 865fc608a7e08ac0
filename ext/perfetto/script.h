/* One run of perfetto_exec or perfetto_expand. */
#pragma once

#include "ext/perfetto/definition.h"
#include "ext/perfetto/dialect.h"

typedef struct {
  Connection *connection;
  Job *job;
  const char *schema;  /* as the caller gave it, or NULL */
  const char *module;  /* the one being included, or "" */
  bool used_profile;   /* by that module so far */
  bool missed_profile; /* the last statement failed only because no profile is attached */
  bool is_repeat;      /* the module runs again without an INCLUDE, and keeps what scripts replaced */
} Script;

/* The schema whose tables the library reads: the given one, else the only profile. NULL if there is none, and the
 * library then reads the user's tables of the same names. */
int script_schema(Script *script, const char **schema);

/* Runs the script. If its last statement is a query, that becomes the view perfetto_result. */
int script_run(Script *script, const char *text);

/* Runs any leading INCLUDEs, and sets *sql, which the caller frees, to the one statement that follows. */
int script_expand(Script *script, const char *text, char **sql);

/* Runs a statement of a module. */
int script_run_statement(Script *script, Span statement);

/* Call this when a table is missing. If it may be a profile's table and no profile is attached, this sets
 * `missed_profile` and gives advice for the error. Otherwise it gives NULL. */
const char *script_blame_missing_profile(Script *script);
