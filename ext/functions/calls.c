#include "ext/functions/calls.h"

int call_as_text(Call *call, int index, Text *text) {
  text->at = (const char *)sqlite3_value_text(call->arguments[index]);
  text->size = (size_t)sqlite3_value_bytes(call->arguments[index]);
  return text->at ? SQLITE_OK : SQLITE_NOMEM;
}

int call_integer(Call *call, int index, const char *what, int64_t *integer) {
  *integer = sqlite3_value_int64(call->arguments[index]);
  if (sqlite3_value_type(call->arguments[index]) == SQLITE_INTEGER) return SQLITE_OK;
  return job_fail(&call->job, "argument %d of %s, the %s, is not an integer; CAST it", index + 1, call->function->name,
                  what);
}

void call_return_text(Call *call, const void *text, size_t size) {
  sqlite3_result_text64(call->context, size ? text : "", size, SQLITE_TRANSIENT, SQLITE_UTF8);
}

void *call_statement_state(Call *call, StatementSlot slot, size_t size, void (*free_state)(void *state)) {
  void *state = sqlite3_get_auxdata(call->context, slot);
  if (state || !(state = items_new_filled(1, size, 0))) return state;
  sqlite3_set_auxdata(call->context, slot, state, free_state);
  return sqlite3_get_auxdata(call->context, slot);
}
