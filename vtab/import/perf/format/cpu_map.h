/* A list of CPUs, in any of the three forms that perf writes. */
#pragma once

#include "vtab/base/bytes.h"

enum { ANY_CPU = UINT16_MAX };

/* The CPU at index `place`, which may be ANY_CPU. Gives NO_ID if the list is too short or damaged. */
uint32_t cpu_map_at(Bytes map, uint32_t place);
