/* Reads the contents of recordings into the model. One pass over the records appends the samples (intake.h), a replay
 * in time order gives them their contexts (timeline.h), and then their stacks become callsites (stack_store.h). Only
 * samples with copies of the stack need a second pass (unwinding.h). */
#pragma once

#include "vtab/import/importer.h"

int recordings_load(SourceFile *const *files, uint32_t count, const Import *import);
