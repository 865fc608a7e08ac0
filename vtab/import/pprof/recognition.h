/* Tells pprof, which has no magic number, by the shape of its first fields. */
#pragma once

#include "vtab/import/input.h"

int pprof_recognizes(const Head *head, bool *is_own);
