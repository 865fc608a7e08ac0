/* One run of perfetto_exec or perfetto_expand. */
#pragma once

#include "ext/connection.h"
#include "ext/perfetto/definition.h"

#define NO_PROFILE_ADVICE "no profile is attached, so call perf_attach and INCLUDE the module again"

typedef struct {
  Connection *connection;
  Job *job;
  const char *schema; /* as the caller gave it, or NULL */
  const char *module; /* the one being included, or "" */
  bool used_profile;  /* by that module so far */
} Script;

/* The schema whose tables the library reads: the given one, else the only profile. NULL if there is none, and the
 * library then reads the user's tables of the same names. */
int script_schema(Script *script, const char **schema);

/* A final query becomes the result view. */
int script_run(Script *script, const char *text);

/* Runs any leading INCLUDEs, and sets *sql, which the caller frees, to the one statement that follows. */
int script_expand(Script *script, const char *text, char **sql);

/* Runs a statement of a module. */
int script_run_statement(Script *script, Span statement);

static inline bool script_lacks_profile(const Script *script) {
  return script->used_profile && !connection_has_profile(script->connection);
}
