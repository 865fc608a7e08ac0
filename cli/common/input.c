#include "cli/common/input.h"

const char *input_default(void) { return "perf.data"; }
