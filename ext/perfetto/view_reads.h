/* What a view reads, judged from its text. */
#pragma once

#include "ext/perfetto/tokenizer.h"

/* Whether the query reads a profile, something in temp, or a function that no view in main may call. */
int view_needs_temp(Span query, bool *needs_temp, Job *job);
