/* A name that perfsql added after its first release yields to the user's own. The library's entry then goes by a
 * private name, which the library's text uses in place of the public one. */
#pragma once

#include "ext/perfetto/script.h"

#define PRIVATE_PREFIX "_library_"

typedef enum { RELATION_NAMES, FUNCTION_NAMES, MACRO_NAMES, INDEX_NAMES } NameSpace;

/* Whether the first release had a table, or an entry of the library, of this name. */
bool name_is_released(const char *name, size_t size);

/* Whether a profile's table of this name, or with `perf_` before it, came after the first release. */
bool name_is_later_table(const char *name);

/* Sets *list, which the caller frees, to text that holds every name that has yielded. */
int shadows_read(char **list, Job *job);
bool shadows_have(const char *list, NameSpace space, const char *name, size_t size);

/* For a module: makes *name the private one, kept in `names`, if it has yielded or `is_taken` says that it must. */
int shadow_rename(NameSpace space, const char **name, bool is_taken, Arena *names, Job *job);

/* For a script: moves the library's entry to its private name. `owner` is its module, or NULL for one written in C.
 * What stands under the public name is left for the caller to replace. */
int shadow_displace(Script *script, NameSpace space, const char *name, const char *owner, const Token *place);
