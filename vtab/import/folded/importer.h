/* Folded stacks: on each line, names joined by ';', and then one weight or two. */
#pragma once

#include "vtab/import/importer.h"

extern const Importer folded_importer;
