/* A frame, which is "address symbol+0x1f (module)", and the source line that -F srcline puts below it. */
#pragma once

#include "vtab/import/words.h"

/* Text is empty where perf did not print it or did not know it. */
typedef struct {
  uint64_t address;
  Text symbol, path;
  bool has_module; /* if only as [unknown] */
  bool is_inlined;
} FrameLine;

bool frame_line_read(Text text, FrameLine *frame);

typedef struct {
  Text file;
  uint32_t line; /* 0 if not known */
  bool is_inlined;
} SourceNote;

bool source_note_read(Text text, SourceNote *note);
