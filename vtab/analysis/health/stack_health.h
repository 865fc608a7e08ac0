/* Why stacks end early, or lack a caller. */
#pragma once

#include "vtab/analysis/health/frameless.h"
#include "vtab/analysis/health/stack_traits.h"

int stack_health_check(const Model *model, const StackTraits *by_callsite, const Frameless *frameless,
                       Findings *findings, Job *job);
