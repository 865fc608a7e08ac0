/* jit-PID.dump, in which a runtime logs the code that it makes, with times. It maps the file so that perf notes it. */
#pragma once

#include "vtab/reader/task_change.h"
#include "vtab/symbols/sources.h"

bool path_is_jit_dump(const char *path);

typedef int JitCodeVisitor(void *context, const TaskChange *change);

/* Visits a CHANGE_JIT_CODE for each load and move in the file that `mapped` names. A missing or damaged file is no
 * error. Where its times are not on the samples' clock, the changes have none. */
int jit_dump_visit(const SymbolSources *sources, const TaskChange *mapped, JitCodeVisitor *visit, void *context);
