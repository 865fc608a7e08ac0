/* Reads a unit's DWARF line table, one sequence (a contiguous run of code) at a time. libdw is not used, because it
 * sorts all sequences into one list. There the rows of code that the linker dropped cannot be told from those of real
 * code at the same addresses. */
#pragma once

#include "vtab/base/array.h"
#include "vtab/base/bytes.h"

typedef struct {
  uint64_t address;
  uint32_t file, line;
} LineRow;

typedef ARRAY(LineRow) LineRows;

typedef struct {
  Bytes code; /* `failed` once it is found damaged */
  Bytes operand_counts;
  uint8_t instruction_size, line_range, first_special;
  int8_t line_base;
} LineProgram;

/* `table` starts at the unit's place in .debug_line. */
LineProgram line_program_open(Bytes table);

/* Replaces `rows` with the next sequence, whose last row only marks its end. `rows` is empty after the last
 * sequence. */
int line_program_next(LineProgram *program, LineRows *rows);
