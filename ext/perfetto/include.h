/* INCLUDE PERFETTO MODULE. A module runs once; one that reads a profile runs again when included for another. */
#pragma once

#include "ext/perfetto/script.h"

int include_run(Script *script, Span statement);
