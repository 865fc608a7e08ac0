/* A compiler splits and copies a function under names such as f.part.0, f.isra.0.cold and "f [clone .cold]". */
#pragma once

#include "vtab/model/model.h"

/* The length of the start of `name` that all clones of its function share: all of it if it is no clone. `name` is the
 * function's name or its symbol. */
size_t size_without_clones(const Model *model, const Function *function, const char *name);
