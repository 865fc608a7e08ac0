/* A tracepoint's text as JSON. */
#pragma once

#include "vtab/import/words.h"

/* Replaces `json` with an object that has a member for each name=value. Any other text is its one member, "text". */
int trace_fields_json(Text trace, Buffer *json);
