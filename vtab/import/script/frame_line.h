/* Reads a printed frame, "address symbol+0x1f (module)", and the source line that -F srcline puts below it. */
#pragma once

#include "vtab/import/words.h"

/* `symbol` and `path` are empty where perf did not print them or did not know them. */
typedef struct {
  uint64_t address;
  Text symbol, path;
  bool has_module; /* a module was printed, even if only as [unknown] */
  bool is_inlined;
} FrameLine;

/* Gives false unless the text begins with an address. */
bool frame_line_read(Text text, FrameLine *frame);

typedef struct {
  Text file;
  uint32_t line; /* 0 if not known */
  bool is_inlined;
} SourceNote;

/* Gives false unless the text has one of the forms in which perf prints a source line. */
bool source_note_read(Text text, SourceNote *note);
