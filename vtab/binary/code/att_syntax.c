#include "vtab/binary/code/att_syntax.h"

#include <stdlib.h>

enum { INDIRECT_OPCODE = 0xff, MNEMONIC_SIZE = 32, REGISTERS_SIZE = 16 };

typedef struct {
  const char *prefixes; /* "" or words that each end with a space */
  int prefixes_size;
  char mnemonic[MNEMONIC_SIZE];
  char *operands;
} Parts;

typedef struct {
  const char *intel, *att;
} Spelling;

static bool starts_with_prefix(const char *text) {
  static const char *const prefixes[] = {"lock ", "rep ",     "repe ",     "repne ",
                                         "bnd ",  "notrack ", "xacquire ", "xrelease "};
  for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
    if (text_starts_with(text, prefixes[i])) return true;
  }
  return false;
}

static void remove_spaces(char *text) {
  char *out = text;
  for (; *text; text++) {
    if (*text != ' ') *out++ = *text;
  }
  *out = '\0';
}

static Parts split(char *text) {
  Parts parts = {text};
  while (starts_with_prefix(text)) text = strchr(text, ' ') + 1;
  parts.prefixes_size = (int)(text - parts.prefixes);
  size_t size = strcspn(text, " ");
  memcpy(parts.mnemonic, text, MIN(size, MNEMONIC_SIZE - 1));
  remove_spaces(parts.operands = text + size);
  return parts;
}

/* Replaces what follows the first `kept` letters of the mnemonic. */
static void respell(Parts *parts, size_t kept, const char *ending) {
  sqlite3_snprintf((int)(MNEMONIC_SIZE - kept), parts->mnemonic + kept, "%s", ending);
}

static bool respell_by_table(Parts *parts, size_t kept, const Spelling *table) {
  while (table->intel && strcmp(parts->mnemonic + kept, table->intel) != 0) table++;
  if (table->intel) respell(parts, kept, table->att);
  return table->intel;
}

static void respell_condition(Parts *parts, const char *stem) {
  static const Spelling conditions[] = {{"z", "e"},   {"nz", "ne"}, {"nb", "ae"}, {"nbe", "a"},
                                        {"nl", "ge"}, {"nle", "g"}, {0}};
  if (text_starts_with(parts->mnemonic, stem)) respell_by_table(parts, strlen(stem), conditions);
}

static char size_letter(unsigned bits) { return bits == 8 ? 'b' : bits == 16 ? 'w' : bits == 32 ? 'l' : 'q'; }

/* Spells movzx and movsx with both sizes, as in movzbl. The opcode's lowest bit tells whether the source is a byte or a
 * word. */
static void respell_extension(const X86Text *x86, Parts *parts) {
  if (!text_starts_with(parts->mnemonic, "movzx") && !text_starts_with(parts->mnemonic, "movsx")) return;
  if (x86->is_plain && x86->operand_bits != 64) return;
  char from = (char)(x86->is_plain ? 'l' : x86->opcode & 1 ? 'w' : 'b');
  respell(parts, strlen("movz"), (char[]){from, size_letter(x86->operand_bits), '\0'});
}

/* A long nop has a register in its encoding, which means nothing. */
static void respell_nop(const X86Text *x86, Parts *parts) {
  char *comma = strchr(parts->operands, ',');
  if (!text_starts_with(parts->mnemonic, "nop") || !strchr(parts->operands, '(')) return;
  if (comma && *parts->operands == '%' && comma < strpbrk(parts->operands, ":(")) parts->operands = comma + 1;
  respell(parts, strlen("nop"), (char[]){size_letter(x86->operand_bits), '\0'});
}

/* Only an immediate of 64 bits makes a mov this long. */
static void respell_long_move(const X86Text *x86, Parts *parts) {
  if (x86->is_plain && (x86->opcode & 0xf8) == 0xb8 && x86->code.left >= 10) respell(parts, 0, "movabs");
}

/* Adds or drops the letter for the operand's size. A vector register implies the size, except in a conversion from an
 * integer or to a narrower vector. */
static void respell_size(const X86Text *x86, Parts *parts) {
  static const char *const unary[] = {"inc", "dec", "neg", "not", "mul", "imul", "div", "idiv", "push", "pop", NULL};
  const char *bare = x86->bare_mnemonic, *letter = parts->mnemonic + MIN(strlen(bare), strlen(parts->mnemonic));
  bool needs_size = (strstr(bare, "cvt") && strstr(bare, "pd2")) || strstr(bare, "fpclass");
  if (*letter && ((strstr(parts->operands, "mm") && !needs_size) || *bare == 'k' || text_starts_with(bare, "set")))
    respell(parts, 0, bare);
  if (strstr(bare, "si2s") && strchr(parts->operands, '('))
    respell(parts, strlen(bare), (char[]){size_letter(x86->operand_bits), '\0'});
  bool is_only_memory = x86->is_plain && x86->opcode >= 0xf6 && strpbrk(parts->operands, "(:");
  if (is_only_memory && text_is_one_of(bare, unary) && (*bare != 'p' || x86->operand_bits == 16))
    respell(parts, strlen(bare), (char[]){size_letter(x86->operand_bits), '\0'});
}

/* The size suffix of an x87 instruction with a memory operand. The row is the opcode minus 0xd8, and the column is the
 * middle field of the next byte. */
static const char *x87_size(uint8_t opcode, uint8_t next) {
  static const char *const sizes[8][8] = {
      {"s", "s", "s", "s", "s", "s", "s", "s"}, {"s", "", "s", "s", "", "", "", ""},
      {"l", "l", "l", "l", "l", "l", "l", "l"}, {"l", "l", "l", "l", "", "t", "", "t"},
      {"l", "l", "l", "l", "l", "l", "l", "l"}, {"l", "ll", "l", "l", "", "", "", ""},
      {"s", "s", "s", "s", "s", "s", "s", "s"}, {"s", "s", "s", "s", "", "ll", "", "ll"}};
  return sizes[opcode & 7][next >> 3 & 7];
}

/* Where the result goes to another register than the top one, AT&T's assembler has always swapped fsub and fsubr. */
static void respell_x87(const X86Text *x86, Parts *parts, char registers[REGISTERS_SIZE]) {
  static const Spelling swapped[] = {{"", "r"}, {"r", ""}, {"p", "rp"}, {"rp", "p"}, {0}};
  const uint8_t *opcode = memchr(x86->code.at, x86->opcode, x86->code.left - 1);
  if (!x86->is_plain || !opcode_is_x87(x86->opcode) || !opcode) return;
  if (opcode[1] < 0xc0) {
    sqlite3_snprintf(MNEMONIC_SIZE, parts->mnemonic, "%s%s", x86->bare_mnemonic, x87_size(*opcode, opcode[1]));
    return;
  }
  if (!text_starts_with(parts->operands, "%st")) return;
  bool goes_below = *opcode == 0xdc || *opcode == 0xde;
  const char *format = !strchr(parts->operands, ',') ? "%%st(%d)" : goes_below ? "%%st,%%st(%d)" : "%%st(%d),%%st";
  parts->operands = sqlite3_snprintf(REGISTERS_SIZE, registers, format, opcode[1] & 7);
  if (goes_below && (text_starts_with(parts->mnemonic, "fsub") || text_starts_with(parts->mnemonic, "fdiv")))
    respell_by_table(parts, strlen("fsub"), swapped);
}

static void respell_mnemonic(const X86Text *x86, Parts *parts) {
  static const Spelling names[] = {
      {"cbw", "cbtw"}, {"cwde", "cwtl"}, {"cdqe", "cltq"}, {"cwd", "cwtd"}, {"cdq", "cltd"}, {"cqo", "cqto"}, {0}};
  static const Spelling strings[] = {{"movsd", "movsl"}, {"stosd", "stosl"}, {"lodsd", "lodsl"},
                                     {"scasd", "scasl"}, {"cmpsd", "cmpsl"}, {0}};
  if (!*parts->operands && !respell_by_table(parts, 0, names)) respell_by_table(parts, 0, strings);
  respell_size(x86, parts);
  respell_condition(parts, "j");
  respell_condition(parts, "set");
  respell_condition(parts, "cmov");
  respell_extension(x86, parts);
  respell_nop(x86, parts);
  respell_long_move(x86, parts);
}

static InstructionKind kind_of(const char *mnemonic) {
  if (text_starts_with(mnemonic, "call")) return INSTRUCTION_CALL;
  bool jumps = *mnemonic == 'j' || text_starts_with(mnemonic, "loop") || !strcmp(mnemonic, "xbegin");
  return jumps ? INSTRUCTION_JUMP : INSTRUCTION_OTHER;
}

/* Finds where a call or jump goes, and returns the text that stands between its mnemonic and its operand. */
static const char *find_target(const X86Text *x86, Parts *parts, Decoded *decoded) {
  char *end;
  parts->operands += *parts->operands == '*';
  uint64_t number = strtoull(parts->operands, &end, 16);
  if (x86->is_plain && x86->opcode == INDIRECT_OPCODE) {
    respell(parts, 0, decoded->kind == INSTRUCTION_CALL ? "call" : "jmp");
    decoded->has_slot = !strcmp(end, "(%rip)");
    decoded->target = x86->next_address + number;
    return " *";
  }
  if (end > parts->operands && !*end) {
    decoded->has_target = true;
    decoded->target = number;
    parts->operands = end;
  }
  return " ";
}

void att_rewrite(const X86Text *x86, Decoded *decoded) {
  Parts parts = split(x86->text);
  char registers[REGISTERS_SIZE];
  respell_mnemonic(x86, &parts);
  respell_x87(x86, &parts, registers);
  decoded->kind = kind_of(parts.mnemonic);
  const char *gap = decoded->kind ? find_target(x86, &parts, decoded) : *parts.operands ? " " : "";
  sqlite3_snprintf(sizeof decoded->text, decoded->text, "%.*s%s%s%s", parts.prefixes_size, parts.prefixes,
                   parts.mnemonic, gap, parts.operands);
}
