/* Reads pprof's profile.proto, gzipped or not. */
#pragma once

#include "vtab/import/importer.h"

extern const Importer pprof_importer;
