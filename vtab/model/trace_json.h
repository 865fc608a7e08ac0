/* A tracepoint's payload as JSON. */
#pragma once

#include "vtab/model/trace_format.h"

/* Replaces `json` with an object that is valid whatever the bytes; a field that lies outside them is null. */
int trace_json(const TraceFormat *format, Bytes payload, Buffer *json);

/* Appends one field's value as it is in that object. */
int trace_json_append_field(Buffer *json, const TraceField *field, Bytes payload);

/* Appends any bytes as a JSON string. */
int trace_json_append_text(Buffer *json, const char *text, size_t size);

/* A member's JSON in such an object, which may be damaged; empty if there is none. */
Bytes trace_json_member(Bytes json, const char *name);

/* A field's number from a payload, which is such an object if `format` is NULL; NO_VALUE if it has none. */
int64_t trace_number_named(const TraceFormat *format, Bytes payload, const char *name);
