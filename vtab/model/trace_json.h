/* A tracepoint's payload as JSON. */
#pragma once

#include "vtab/model/trace_format.h"

/* Replaces `json` with an object that is valid whatever the bytes; a field that lies outside them is null. */
int trace_json(const TraceFormat *format, Bytes payload, Buffer *json);

/* Appends one field's value, in the form that trace_json gives it. */
int trace_json_append_field(Buffer *json, const TraceField *field, Bytes payload);

/* Appends any bytes as a JSON string. */
int trace_json_append_text(Buffer *json, const char *text, size_t size);

/* The JSON of a member of an object that trace_json wrote; empty if there is none. The object may be damaged. */
Bytes trace_json_member(Bytes json, const char *name);

/* The number in a payload's field; NO_VALUE if it has none. If `format` is NULL, the payload is a JSON object. */
int64_t trace_number_named(const TraceFormat *format, Bytes payload, const char *name);
