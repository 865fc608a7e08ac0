/* The small database that stands for a profile: it holds nothing but the rows that declare its virtual tables. */
#pragma once

#include "vtab/base/base.h"

/* `encoding` is a value of PRAGMA encoding. The caller frees *image. */
int schema_image_build(const char *encoding, uint8_t **image, sqlite3_int64 *size);
