/* From what perf printed to the names that a recording would give. */
#pragma once

#include "vtab/import/script/frame_line.h"
#include "vtab/model/builder/builder.h"

int name_module(Strings *strings, const FrameLine *frame, NamedModule *module);

/* `scratch` is any buffer. */
int name_function(Strings *strings, Text symbol, CodeKind kind, Buffer *scratch, NamedFunction *function);
