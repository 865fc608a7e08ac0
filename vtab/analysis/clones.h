/* Recognises clones: the parts and copies that a compiler makes of a function, with names such as f.part.0,
 * f.isra.0.cold and "f [clone .cold]". */
#pragma once

#include "vtab/model/model.h"

/* Gives the length of `name` without the suffixes of a clone, or its whole length if it has none. `name` is the
 * function's name or its symbol. */
size_t size_without_clones(const Model *model, const Function *function, const char *name);
