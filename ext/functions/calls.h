/* Helpers with which the general SQL functions read their arguments and return their results. */
#pragma once

#include "ext/core/function.h"

typedef struct {
  const char *at;
  size_t size;
} Text;

/* An argument that is not NULL, converted to text. */
int call_as_text(Call *call, int index, Text *text);

/* An argument that must be of the type INTEGER. */
int call_integer(Call *call, int index, const char *what, int64_t *integer);

/* Copies the text, which may be empty. */
void call_return_text(Call *call, const void *text, size_t size);

/* SQLite keeps auxiliary data under a negative number for the whole running statement. */
typedef enum { SLOT_DEMANGLER = -0x70657300, SLOT_MONOTONIC, SLOT_REALTIME } StatementSlot;

/* Gives state that starts zeroed and lasts while the statement runs, or NULL when out of memory. */
void *call_statement_state(Call *call, StatementSlot slot, size_t size, void (*free_state)(void *state));
