/* INCLUDE PERFETTO MODULE. A module runs once; one that reads a profile runs again when included for another. */
#pragma once

#include "ext/perfetto/script.h"

int include_run(Script *script, Span statement);

/* Runs each included module again, for the profile that it was built for. `first` names the module to start with, or is
 * NULL. */
int include_all_again(Script *script, const char *first, const Token *place);
