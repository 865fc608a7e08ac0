/* A tracepoint's payload as JSON. */
#pragma once

#include "vtab/model/trace_format.h"

/* Replaces `json` with an object that is valid whatever the bytes; a field that lies outside them is null. */
int trace_json(const TraceFormat *format, Bytes payload, Buffer *json);
