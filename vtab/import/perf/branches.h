/* Gives a sample its branch stack, with frames in place of addresses. */
#pragma once

#include "vtab/model/builder/builder.h"

/* `entries` are as recorded. `scratch` is the caller's. */
int branches_read(Builder *builder, uint32_t row, Bytes entries, Buffer *scratch);
