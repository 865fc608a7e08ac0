/* Reads recordings into the model: a survey, a replay in time order, then a second pass that fills the columns. Reading
 * twice costs far less than holding records back until their turn, in time and in memory. */
#pragma once

#include "vtab/import/importer.h"

int recordings_load(SourceFile *const *files, uint32_t count, const Import *import);
