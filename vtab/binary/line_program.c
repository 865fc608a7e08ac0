#include "vtab/binary/line_program.h"

#include <dwarf.h>

#include "vtab/binary/dwarf_bytes.h"

LineProgram line_program_open(Bytes table) {
  size_t offset_size;
  LineProgram program = {bytes_dwarf_unit(&table, &offset_size)};
  uint16_t version = bytes_u16(&program.code);
  if (version >= 5) bytes_skip(&program.code, 2); /* the sizes of addresses and of segment selectors */
  Bytes header = bytes_take(&program.code, bytes_word(&program.code, offset_size), 1);
  program.instruction_size = bytes_u8(&header);
  bytes_skip(&header, version >= 4 ? 2 : 1); /* operations per instruction, and whether rows start statements */
  program.line_base = (int8_t)bytes_u8(&header);
  program.line_range = bytes_u8(&header);
  program.first_special = bytes_u8(&header);
  program.operand_counts = bytes_take(&header, program.first_special - 1U, 1);
  if (header.failed || version < 2 || version > 5 || !program.line_range) bytes_skip(&program.code, UINT64_MAX);
  return program;
}

typedef enum { STEP_ONLY, STEP_ADDS_ROW, STEP_ENDS_SEQUENCE } Step;

static Step run_extended(LineProgram *program, LineRow *row) {
  Bytes operation = bytes_take(&program->code, bytes_uleb(&program->code), 1);
  uint8_t opcode = bytes_u8(&operation);
  if (opcode == DW_LNE_set_address) row->address = bytes_word(&operation, operation.left);
  return opcode == DW_LNE_end_sequence ? STEP_ENDS_SEQUENCE : STEP_ONLY;
}

static Step run_operation(LineProgram *program, LineRow *row) {
  Bytes *in = &program->code;
  uint8_t opcode = bytes_u8(in);
  if (opcode >= program->first_special) {
    unsigned special = opcode - program->first_special;
    row->address += (uint64_t)(special / program->line_range) * program->instruction_size;
    row->line += program->line_base + special % program->line_range;
    return STEP_ADDS_ROW;
  }
  switch (opcode) {
    case 0:
      return run_extended(program, row);
    case DW_LNS_copy:
      return STEP_ADDS_ROW;
    case DW_LNS_advance_pc:
      row->address += bytes_uleb(in) * program->instruction_size;
      break;
    case DW_LNS_const_add_pc:
      row->address +=
          (uint64_t)((UINT8_MAX - program->first_special) / program->line_range) * program->instruction_size;
      break;
    case DW_LNS_fixed_advance_pc:
      row->address += bytes_u16(in);
      break;
    case DW_LNS_advance_line:
      row->line += (uint32_t)bytes_leb128(in, true);
      break;
    case DW_LNS_set_file:
      row->file = (uint32_t)bytes_uleb(in);
      break;
    default:
      for (unsigned i = 0; i < program->operand_counts.at[opcode - 1]; i++) bytes_uleb(in);
  }
  return STEP_ONLY;
}

int line_program_next(LineProgram *program, LineRows *rows) {
  LineRow row = {.file = 1, .line = 1};
  rows->count = 0;
  while (program->code.left) {
    Step step = run_operation(program, &row);
    if (step != STEP_ONLY) TRY(array_push(rows, row));
    if (step == STEP_ENDS_SEQUENCE) return SQLITE_OK;
  }
  program->code.failed |= rows->count > 0;
  rows->count = 0;
  return SQLITE_OK;
}
