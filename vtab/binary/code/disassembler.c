#include "vtab/binary/code/disassembler.h"

#include "vtab/base/library.h"

static int try_library(Disassembler *disassembler, const char *name) {
  void *library = library_open(name);
  if (!library) return SQLITE_OK;
  int rc = disassembler->decoder->open(library, disassembler->machine, &disassembler->state);
  if (disassembler->state) {
    disassembler->library = library;
  } else {
    library_close(library);
  }
  return rc;
}

static int load(Disassembler *disassembler) {
  const char *given = library_file(disassembler->decoder->variable, NULL);
  if (given) return try_library(disassembler, given);
  for (const char *const *name = disassembler->decoder->libraries; *name && !disassembler->state; name++)
    TRY(try_library(disassembler, *name));
  return SQLITE_OK;
}

static bool is_same_machine(Machine a, Machine b) {
  return a.number == b.number && a.has_64_bits == b.has_64_bits && a.is_big_endian == b.is_big_endian &&
         a.is_thumb == b.is_thumb;
}

int disassembler_open(Disassembler *disassembler, Machine machine) {
  if (disassembler->decoder && is_same_machine(disassembler->machine, machine)) return SQLITE_OK;
  disassembler_close(disassembler);
  disassembler->machine = machine;
  disassembler->decoder = zydis_decoder.knows(machine)      ? &zydis_decoder
                          : capstone_decoder.knows(machine) ? &capstone_decoder
                                                            : NULL;
  int rc = disassembler->decoder ? load(disassembler) : SQLITE_OK;
  if (rc) disassembler_close(disassembler);
  return rc;
}

const char *disassembler_advice(const Disassembler *disassembler) {
  return disassembler->decoder && !disassembler->state ? disassembler->decoder->advice : NULL;
}

void disassembler_decode(const Disassembler *disassembler, Bytes code, uint64_t address, Decoded *decoded) {
  *decoded = (Decoded){0};
  if (!disassembler->decoder->decode(disassembler->state, code, address, decoded) && !*decoded->text)
    sqlite3_snprintf(sizeof decoded->text, decoded->text, "(bad)");
  decoded->size = (uint32_t)MIN(MAX(decoded->size, 1), code.left);
}

void disassembler_close(Disassembler *disassembler) {
  if (disassembler->state) disassembler->decoder->close(disassembler->state);
  library_close(disassembler->library);
  *disassembler = (Disassembler){0};
}
