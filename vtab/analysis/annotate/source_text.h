/* The text of a source file that debug data names. */
#pragma once

#include "vtab/binary/sources.h"

enum { LARGEST_SOURCE_FILE = 64 << 20 };

/* One file at a time. Zero-initialise. */
typedef struct {
  Buffer bytes; /* empty if the file is absent */
  uint32_t next, lines_passed;
  Buffer valid;
} SourceText;

/* Looks for the file under `folder`, which may be NULL, trying ever shorter tails of the path. It then looks under
 * symfs, and last at the path itself. Anything but a regular file of at most LARGEST_SOURCE_FILE bytes counts as
 * absent, which is not an error. */
int source_text_open(SourceText *text, const SymbolSources *sources, const char *folder, const char *path);

/* Sets *line to valid UTF-8 in the arena, or to NULL if the file has no such line. It is quickest if numbers rise. */
int source_text_line(SourceText *text, uint32_t number, Arena *arena, const char **line);

void source_text_free(SourceText *text);
