/* Gives frames their source lines and inlined functions. */
#pragma once

#include "vtab/analysis/symbols.h"
#include "vtab/binary/elf_search.h"

typedef struct {
  SourceLines list;         /* the lines that the model was given come first, and keep their ids */
  uint32_t *first_of_frame; /* or NO_ID */
  FileNotes notes;
} Lines;

/* `sources.notes` is ignored; the notes go to `lines`. */
int lines_build(Lines *lines, const Model *model, const Symbols *symbols, SymbolSources sources);
void lines_free(Lines *lines);

/* Sorts the addresses of one binary, and finds their lines in its DWARF or its Go table. See source_lines_find for the
 * results. */
int lines_find_in_files(const SymbolSources *sources, const Binary *binary, const ElfPair *files, Keyed *addresses,
                        uint32_t count, SourceLines *found, uint32_t *first_source);

/* Gives the line of the frame's innermost function, or NULL. */
static inline const SourceLine *frame_source(const Lines *lines, uint32_t frame) {
  uint32_t id = lines->first_of_frame[frame];
  return id == NO_ID ? NULL : &lines->list.items[id];
}
