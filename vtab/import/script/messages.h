/* Takes out perf's warnings, which 2>&1 mixes into the text. perf writes the samples a block at a time and its warnings
 * at once, so a warning may cut a line in two. */
#pragma once

#include "vtab/import/lines.h"
#include "vtab/import/words.h"

/* Start with only the `input` and the `import` of `lines` set. */
typedef struct {
  TextLines lines;
  Buffer cut_line;
  bool is_in_warning; /* the sentences below "Warning:" */
  bool expects_blank; /* as the end of the last message */
} CleanLines;

/* The line's `at` is NULL at the end. It lasts until the next call. */
int clean_lines_next(CleanLines *clean, Text *line);
void clean_lines_free(CleanLines *clean);

/* For a line that cannot be read otherwise: whether it begins as perf's and its libraries' other messages do. */
bool is_remark(Text line);
