/* Decodes x86 through Zydis 4. */
#include <elf.h>

#include "vtab/base/array.h"
#include "vtab/base/library.h"
#include "vtab/binary/code/att_syntax.h"

enum { MAJOR_VERSION = 4, MODE_64 = 0, MODE_32 = 1, STACK_32 = 1, STACK_64 = 2, STYLE_ATT = 0 };
enum { LEGACY_ENCODING = 0, FWAIT = 0x9b };

/* The formatter's properties. */
enum {
  RELATIVE_TO_RIP = 4,
  ADDRESS_PADDING = 9,
  DISPLACEMENT_PADDING = 13,
  IMMEDIATE_SIGNEDNESS = 15,
  IMMEDIATE_PADDING = 16,
  UPPER_CASE_HEX = 24,
};
enum { UNSIGNED = 2 };

/* Room for any struct of Zydis, several times over. */
typedef struct {
  uint64_t words[512];
} Opaque;

/* The start of a ZydisDecodedInstruction. */
typedef struct {
  uint32_t mode, mnemonic;
  uint8_t length;
  uint32_t encoding, opcode_map;
  uint8_t opcode, stack_width, operand_width, address_width, operand_count, visible_operand_count;
  Opaque rest;
} ZydisInstruction;

typedef struct {
  uint32_t (*decode)(const Opaque *decoder, const void *code, size_t size, ZydisInstruction *, Opaque *operands);
  uint32_t (*format)(const Opaque *formatter, const ZydisInstruction *, const Opaque *operands, uint8_t count,
                     char *text, size_t size, uint64_t address, void *context);
  const char *(*mnemonic_text)(uint32_t mnemonic);
  Opaque decoder, formatter, operands;
  ZydisInstruction instruction;
} Zydis;

static bool failed(uint32_t status) { return status >> 31; }

static bool knows(Machine machine) { return machine.number == EM_X86_64 || machine.number == EM_386; }

static bool decode_one(Zydis *zydis, Bytes code, uint64_t address, Decoded *decoded) {
  ZydisInstruction *found = &zydis->instruction;
  char text[DECODED_TEXT_SIZE];
  if (failed(zydis->decode(&zydis->decoder, code.at, code.left, found, &zydis->operands)) ||
      failed(zydis->format(&zydis->formatter, found, &zydis->operands, found->visible_operand_count, text, sizeof text,
                           address, NULL)))
    return false;
  const char *mnemonic = zydis->mnemonic_text(found->mnemonic);
  if (!mnemonic) return false;
  decoded->size = found->length;
  bool is_plain = found->encoding == LEGACY_ENCODING && !found->opcode_map;
  att_rewrite(&(X86Text){text,
                         mnemonic,
                         {code.at, found->length},
                         address + found->length,
                         found->opcode,
                         is_plain,
                         found->operand_width},
              decoded);
  return true;
}

/* objdump shows an fwait and the x87 instruction after it as one instruction. For example, fwait and fnstcw make
 * fstcw. */
static void join_fwait(Zydis *zydis, Bytes code, uint64_t address, Decoded *decoded) {
  Decoded next = {0};
  const ZydisInstruction *found = &zydis->instruction;
  if (!bytes_skip(&code, 1) || !decode_one(zydis, code, address + 1, &next)) return;
  if (*next.text != 'f' || !opcode_is_x87(found->opcode)) return;
  bool is_waitless = next.text[1] == 'n' && strcmp(next.text, "fnop") != 0;
  decoded->size += next.size;
  sqlite3_snprintf(sizeof decoded->text, decoded->text, "f%s", next.text + 1 + is_waitless);
}

static bool decode(void *state, Bytes code, uint64_t address, Decoded *decoded) {
  if (!decode_one(state, code, address, decoded)) return false;
  if (*code.at == FWAIT) join_fwait(state, code, address, decoded);
  return true;
}

/* Decodes two known instructions, to check that the declarations above match the library. */
static bool reads_known_code(Zydis *zydis) {
  static const uint8_t add[] = {0x83, 0xc1, 0xfa}, call[] = {0xe8, 0x0b, 0, 0, 0};
  Decoded first = {0}, second = {0};
  return decode(zydis, (Bytes){add, sizeof add}, 0, &first) && first.size == sizeof add &&
         !strcmp(first.text, "add $0xfffffffa,%ecx") && decode(zydis, (Bytes){call, sizeof call}, 0x100, &second) &&
         second.has_target && second.target == 0x110;
}

static bool set_up(Zydis *zydis, void *library, bool has_64_bits) {
  static const uint8_t properties[][2] = {{RELATIVE_TO_RIP, true},   {ADDRESS_PADDING, 0},
                                          {DISPLACEMENT_PADDING, 0}, {IMMEDIATE_SIGNEDNESS, UNSIGNED},
                                          {IMMEDIATE_PADDING, 0},    {UPPER_CASE_HEX, false}};
  uint64_t (*version)(void);
  uint32_t (*init_decoder)(Opaque *, int mode, int stack_width), (*init_formatter)(Opaque *, int style);
  uint32_t (*set_property)(Opaque *, int property, uintptr_t value);
  if (!IMPORT_FUNCTION(library, version, "ZydisGetVersion") || version() >> 48 != MAJOR_VERSION ||
      !IMPORT_FUNCTION(library, init_decoder, "ZydisDecoderInit") ||
      !IMPORT_FUNCTION(library, init_formatter, "ZydisFormatterInit") ||
      !IMPORT_FUNCTION(library, set_property, "ZydisFormatterSetProperty") ||
      !IMPORT_FUNCTION(library, zydis->decode, "ZydisDecoderDecodeFull") ||
      !IMPORT_FUNCTION(library, zydis->format, "ZydisFormatterFormatInstruction") ||
      !IMPORT_FUNCTION(library, zydis->mnemonic_text, "ZydisMnemonicGetString") ||
      failed(init_decoder(&zydis->decoder, has_64_bits ? MODE_64 : MODE_32, has_64_bits ? STACK_64 : STACK_32)) ||
      failed(init_formatter(&zydis->formatter, STYLE_ATT)))
    return false;
  for (size_t i = 0; i < COUNT_OF(properties); i++) {
    if (failed(set_property(&zydis->formatter, properties[i][0], properties[i][1]))) return false;
  }
  return reads_known_code(zydis);
}

static void close_zydis(void *state) { sqlite3_free(state); }

static int open_zydis(void *library, Machine machine, void **state) {
  Zydis *zydis = items_new_filled(1, sizeof *zydis, 0);
  if (!zydis) return SQLITE_NOMEM;
  if (set_up(zydis, library, machine.number == EM_X86_64)) {
    *state = zydis;
  } else {
    close_zydis(zydis);
  }
  return SQLITE_OK;
}

const Decoder zydis_decoder = {
    "PERFSQL_ZYDIS",
    (const char *const[]){"libZydis.so.4.1", "libZydis.so.4.0", "libZydis.so.4", "libZydis.so", NULL},
    "x86 instructions need the library Zydis 4. Install it (libzydis-dev on Debian and Ubuntu), "
    "or set PERFSQL_ZYDIS to its file.",
    knows,
    open_zydis,
    decode,
    close_zydis};
