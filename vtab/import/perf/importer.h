/* perf.data, in all its forms. It also says what is wrong with a file that no importer recognizes. */
#pragma once

#include "vtab/import/importer.h"

extern const Importer perf_importer;
