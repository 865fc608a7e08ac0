/* The text that perf script prints. */
#pragma once

#include "vtab/import/importer.h"

extern const Importer script_importer;
