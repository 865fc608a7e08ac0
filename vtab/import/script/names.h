/* Turns printed modules and symbols into the names that the recording itself would give. */
#pragma once

#include "vtab/import/script/frame_line.h"
#include "vtab/model/builder/builder.h"

int name_module(Strings *strings, const FrameLine *frame, NamedModule *module);

/* `scratch` is working space, whose contents are replaced. */
int name_function(Strings *strings, Text symbol, CodeKind kind, Buffer *scratch, NamedFunction *function);
