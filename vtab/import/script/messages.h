/* Gives the text's lines without perf's warnings, which 2>&1 mixes in. perf buffers its samples but not its warnings,
 * so a warning may cut a line in two. The halves are joined again. */
#pragma once

#include "vtab/import/lines.h"
#include "vtab/import/words.h"

/* Start with only the `input` and the `import` of `lines` set. */
typedef struct {
  TextLines lines;
  Buffer cut_line;
  bool is_in_warning; /* within the sentences that follow "Warning:" */
  bool expects_blank; /* the last message ends with a blank line, which is to be dropped too */
} CleanLines;

/* Sets *line to the next line, which is valid until the next call. Its `at` is NULL at the end. */
int clean_lines_next(CleanLines *clean, Text *line);
void clean_lines_free(CleanLines *clean);

/* Whether the line looks like one of the other messages of perf or its libraries. The test is loose, so ask it only of
 * a line that cannot be read otherwise. */
bool is_remark(Text line);
