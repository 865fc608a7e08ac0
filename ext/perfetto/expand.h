/* Expands the macros in a statement. Arguments are substituted as they were written, and the result is scanned again
 * for further calls. */
#pragma once

#include "ext/perfetto/script.h"

enum { MAX_MACRO_DEPTH = 100, MAX_EXPANSION_TOKENS = 1000 * 1000 };

/* Start with only `script` set, and free whatever happens. */
typedef struct {
  Script *script;
  Span result;
  char *sql; /* the result as text */

  Tokens tokens;
  ARRAY(OwnedDefinition *) macros;
  Map macro_by_name;
  ARRAY(Source *) calls;
  Arena texts;
  char *shadows; /* from shadows_read; NULL until it is first needed */
  uint64_t tokens_made;
  int depth;
} Expansion;

/* `span` is not empty, and outlives the expansion. */
int expansion_run(Expansion *expansion, Span span);

/* Prepares the result. An error of SQLite's gets its place in the script. */
int expansion_prepare(Expansion *expansion, sqlite3_stmt **prepared);

void expansion_free(Expansion *expansion);

/* Expands tokens that a macro produced, one level deeper, and appends the outcome to `tokens`. */
int expansion_rescan(Expansion *expansion, Span span);
