/* The macros, functions, indexes and modules that scripts have defined. They are rows of a temp table rather than C
 * state, so that a rollback takes them back together with tables and views. */
#pragma once

#include "ext/perfetto/definition.h"

#define REGISTRY "temp._perfetto_definition"
#define KIND_MODULE "module"

/* `arity` is 0 for all but scalar functions. Names ignore case, except those of macros. */
typedef struct {
  const char *kind, *name;
  int arity;
} Entry;

Entry entry_of(const Definition *definition);

/* Sets *value, which the caller frees, to the entry's "text" or "module" column; NULL if there is no such entry. */
int registry_get(Entry entry, const char *column, char **value, Job *job);

/* Like registry_get, but gives the entry's text as a parsed definition. */
int registry_load(Entry entry, OwnedDefinition **definition, Job *job);

/* `module` is the one that defines it, or "". */
int registry_put(Entry entry, const char *text, const char *module, Job *job);
int registry_remove(Entry entry, Job *job);

int registry_exists(bool *exists, Job *job);
