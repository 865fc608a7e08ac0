/* Runs CREATE PERFETTO and DROP PERFETTO INDEX. Everything that can fail is checked before anything is replaced. */
#pragma once

#include "ext/perfetto/script.h"

int define_run(Script *script, Span statement);
int drop_index_run(Script *script, Span statement);
