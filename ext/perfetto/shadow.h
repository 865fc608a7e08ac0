/* Lets users keep the names that perfsql added after its first release. When a user defines such a name, the library's
 * entry "yields": it moves to a private name, which is PRIVATE_PREFIX and the public name. The library's own text then
 * uses the private name. */
#pragma once

#include "ext/perfetto/script.h"

#define PRIVATE_PREFIX "_library_"

typedef enum { RELATION_NAMES, FUNCTION_NAMES, MACRO_NAMES, INDEX_NAMES } NameSpace;

/* Whether the first release had a table, or an entry of the library, of this name. */
bool name_is_released(const char *name, size_t size);

/* Whether a profile's table that came after the first release has this name, with or without `perf_` before it. */
bool name_is_later_table(const char *name);

/* Sets *list, which the caller frees, to text that holds every name that has yielded. */
int shadows_read(char **list, Job *job);
bool shadows_have(const char *list, NameSpace space, const char *name, size_t size);

/* Call this for a module's definition. If the name has yielded, or must do so because it `is_taken`, sets *name to the
 * private name, which is stored in `names`. */
int shadow_rename(NameSpace space, const char **name, bool is_taken, Arena *names, Job *job);

/* Call this for a script's definition. It moves the library's entry to its private name. `owner` is the entry's module,
 * or NULL if it is written in C. The caller then replaces what is left under the public name. */
int shadow_displace(Script *script, NameSpace space, const char *name, const char *owner, const Token *place);
