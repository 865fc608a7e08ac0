/* What the tracks of a Firefox profile share: strings, libraries, functions, frames and stacks. Only those that a track
 * uses are added. */
#pragma once

#include "ext/export/firefox/columns.h"
#include "vtab/profile/profile.h"

typedef enum {
  CATEGORY_OTHER,
  CATEGORY_USER,
  CATEGORY_KERNEL,
  CATEGORY_JIT,
  CATEGORY_STATE,
  CATEGORY_SYSCALL,
  CATEGORY_TRACEPOINT,
  CATEGORY_COUNT
} Category;

/* A table in which each row has a key. */
typedef struct {
  Columns table;
  Map rows;
} KeyedTable;

/* Set `profile` and `budget`, and zero the rest. STAGE_STACKS and STAGE_LINES must be built. */
typedef struct {
  const Profile *profile;
  Budget *budget;
  KeyedTable strings, sources, resources, functions, frames, stacks;
  Columns libraries;                    /* one for each resource */
  ARRAY(const char *) file_of_function; /* by row of `functions` */
  IdColumn stack_of_callsite;
  IdArray unplaced; /* callsites that have no row in `stacks` yet, innermost first */
  Buffer scratch;
} Code;

/* Finds or adds a string's row. Strings are told apart by address, so the text must be from a string pool or a
 * constant. */
int code_string(Code *code, const char *text, uint32_t *row);

/* Finds or adds the row of a callsite's stack. The callsite may be NO_ID. */
int code_stack(Code *code, uint32_t callsite, uint32_t *row);

/* Writes the members `libs` and `shared`. */
int code_put(const Code *code, Buffer *out);
void code_free(Code *code);
