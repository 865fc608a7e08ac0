/* A unit's line table, one sequence at a time. libdw sorts all sequences into one list, in which the rows of code that
 * the linker dropped cannot be told from those of the code that is at their addresses. */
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

/* Replaces `rows` with the next sequence, whose last row only marks its end. Leaves none after the last. */
int line_program_next(LineProgram *program, LineRows *rows);
