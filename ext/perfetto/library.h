/* The standard library: the files of sql/, embedded at build time. */
#pragma once

#include "ext/perfetto/definition.h"
#include "vtab/engine/table.h"

#define PRELUDE "prelude" /* the module whose macros need no INCLUDE */

typedef struct {
  const char *name, *text;
} Module;

/* Sorted by name, and ends with a zeroed one. The build generates it. */
extern const Module library_modules[];

/* Sets *macro to the prelude's macro of that name, or NULL. */
int prelude_macro(const char *name, OwnedDefinition **macro, Job *job);

/* Whether the word names a function of the library that is written in C and reads a profile. If so, *arity is the
 * number of arguments before the optional schema. */
bool library_reads_profile(const Token *word, int *arity);

extern const Table stdlib_table;
