/* Turns the text that perf prints for a tracepoint into JSON. */
#pragma once

#include "vtab/import/words.h"

/* Replaces `json` with an object that has a member for each name=value. Text without any becomes one member, "text". */
int trace_fields_json(Text trace, Buffer *json);
