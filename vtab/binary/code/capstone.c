/* Decodes every architecture but x86, through Capstone 4 or 5. */
#include <elf.h>
#include <stdlib.h>

#include "vtab/base/array.h"
#include "vtab/base/library.h"
#include "vtab/binary/code/decoder.h"

enum { ARCH_ARM = 0, ARCH_ARM64 = 1, ARCH_MIPS = 2, ARCH_PPC = 4, ARCH_SYSZ = 6, ARCH_RISCV = 15 };
enum { MODE_32 = 1 << 2, MODE_64 = 1 << 3, MODE_THUMB = 1 << 4, MODE_RV32 = 1, MODE_RV64 = 2, MODE_RV_COMPRESSED = 4 };
#define MODE_BIG_ENDIAN (1U << 31)

enum { OUT_OF_MEMORY = 1, WITHOUT_TEXT = 0x10000, MNEMONIC_SIZE = 32, OPERANDS_SIZE = 160 };

/* The start of a cs_insn. `rest` holds a copy of the code (16 bytes in version 4, and 24 in version 5), then the
 * mnemonic, then the operands. */
typedef struct {
  uint32_t id;
  uint64_t address;
  uint16_t size;
  char rest[];
} CapstoneInstruction;

/* Mnemonics are given as patterns for sqlite3_strglob. */
typedef struct {
  uint16_t number;
  int arch;
  unsigned mode_32, mode_64;
  const char *calls[6], *not_jumps[10], *jumps[6];
} Architecture;

static const Architecture architectures[] = {
    {EM_AARCH64, ARCH_ARM64, 0, 0, {"bl", "blr*"}, {0}, {"b", "b.*", "br", "bra[ab]*", "[ct]bz", "[ct]bnz"}},
    {EM_ARM, ARCH_ARM, 0, 0, {"bl", "blx*", "bl[^.][^.]"}, {"bic*", "bf[ci]*", "bkpt"}, {"b*", "cbz", "cbnz"}},
    {EM_PPC, ARCH_PPC, MODE_32, MODE_64, {"bl", "bla", "b*rl"}, {"blr", "b*lr", "bpermd", "bcd*"}, {"b*"}},
    {EM_PPC64, ARCH_PPC, MODE_32, MODE_64, {"bl", "bla", "b*rl"}, {"blr", "b*lr", "bpermd", "bcd*"}, {"b*"}},
    {EM_S390, ARCH_SYSZ, 0, 0, {"bras*", "basr"}, {0}, {"j*", "br*", "c*j", "c*j[ehln]*"}},
    {EM_MIPS, ARCH_MIPS, MODE_32, MODE_64, {"jal*", "bal", "b*zal*"}, {"break", "bi*", "bs*", "ba*"}, {"j*", "b*"}},
    {EM_RISCV,
     ARCH_RISCV,
     MODE_RV32 | MODE_RV_COMPRESSED,
     MODE_RV64 | MODE_RV_COMPRESSED,
     {"jal*", "c.jal*"},
     {0},
     {"j*", "c.j*", "b[egln][eqt]*", "c.b*"}},
};

typedef struct {
  bool (*decode)(size_t handle, const uint8_t **code, size_t *size, uint64_t *address, CapstoneInstruction *);
  void (*free)(CapstoneInstruction *, size_t count);
  int (*close)(size_t *handle);
  size_t handle, bytes_size;
  CapstoneInstruction *instruction;
  Machine machine;
  const Architecture *architecture;
} Capstone;

static const Architecture *architecture_of(Machine machine) {
  for (size_t i = 0; i < COUNT_OF(architectures); i++) {
    if (architectures[i].number == machine.number) return &architectures[i];
  }
  return NULL;
}

static bool knows(Machine machine) { return architecture_of(machine); }

static bool matches(const char *mnemonic, const char *const *patterns, size_t most) {
  for (size_t i = 0; i < most && patterns[i]; i++) {
    if (!sqlite3_strglob(patterns[i], mnemonic)) return true;
  }
  return false;
}

#define MATCHES(mnemonic, patterns) matches(mnemonic, patterns, COUNT_OF(patterns))

static InstructionKind kind_of(const Architecture *architecture, const char *mnemonic) {
  if (MATCHES(mnemonic, architecture->calls)) return INSTRUCTION_CALL;
  bool jumps = MATCHES(mnemonic, architecture->jumps) && !MATCHES(mnemonic, architecture->not_jumps);
  return jumps ? INSTRUCTION_JUMP : INSTRUCTION_OTHER;
}

/* A direct target is the last operand. On RISC-V it counts from the instruction, and jalr's number is no target. */
static void find_target(const Capstone *capstone, uint64_t address, Decoded *decoded) {
  bool is_relative = capstone->machine.number == EM_RISCV;
  char *last = strrchr(decoded->text, ' '), *end;
  if (!last || (is_relative && (strstr(decoded->text, "jalr ") || strstr(decoded->text, "jr ")))) return;
  last++;
  uint64_t number = strtoull(last + (*last == '#'), &end, 0);
  if (*end || end == last) return;
  decoded->has_target = true;
  decoded->target = number + (is_relative ? address : 0);
  *last = '\0';
}

/* The first bits of an instruction tell its size, even if the library does not know it. */
static uint32_t size_of_unknown(Machine machine, Bytes code) {
  if (machine.number == EM_S390) return *code.at < 0x40 ? 2 : *code.at < 0xc0 ? 4 : 6;
  if (machine.number == EM_RISCV) return (*code.at & 3) == 3 ? 4 : 2;
  return machine.is_thumb && code.left >= 2 && code.at[1] < 0xe8 ? 2 : 4;
}

static void describe_unknown(Machine machine, Bytes code, Decoded *decoded) {
  decoded->size = size_of_unknown(machine, code);
  if (machine.number != EM_AARCH64 || code.left < 4) return;
  sqlite3_snprintf(sizeof decoded->text, decoded->text, ".inst 0x%02x%02x%02x%02x", code.at[3], code.at[2], code.at[1],
                   code.at[0]);
}

static bool decode(void *state, Bytes code, uint64_t address, Decoded *decoded) {
  Capstone *capstone = state;
  const uint8_t *at = code.at;
  if (!capstone->decode(capstone->handle, &at, &(size_t){code.left}, &(uint64_t){address}, capstone->instruction)) {
    describe_unknown(capstone->machine, code, decoded);
    return false;
  }
  const char *mnemonic = capstone->instruction->rest + capstone->bytes_size, *operands = mnemonic + MNEMONIC_SIZE;
  decoded->size = (uint32_t)(at - code.at);
  sqlite3_snprintf(sizeof decoded->text, decoded->text, "%.*s%s%.*s", MNEMONIC_SIZE, mnemonic, *operands ? " " : "",
                   OPERANDS_SIZE, operands);
  decoded->kind = kind_of(capstone->architecture, mnemonic);
  if (decoded->kind) find_target(capstone, address, decoded);
  return true;
}

static void close_capstone(void *state) {
  Capstone *capstone = state;
  if (capstone->instruction) capstone->free(capstone->instruction, 1);
  if (capstone->handle) capstone->close(&capstone->handle);
  sqlite3_free(capstone);
}

/* ARM's instructions are little-endian even where its data is not. */
static unsigned mode_of(const Architecture *architecture, Machine machine) {
  bool is_arm = machine.number == EM_ARM || machine.number == EM_AARCH64;
  return (machine.has_64_bits ? architecture->mode_64 : architecture->mode_32) | (machine.is_thumb ? MODE_THUMB : 0) |
         (machine.is_big_endian && !is_arm ? MODE_BIG_ENDIAN : 0);
}

/* Leaves capstone->instruction NULL if the library is unusable. */
static int set_up(Capstone *capstone, void *library) {
  unsigned (*version)(int *major, int *minor);
  bool (*supports)(int query);
  int (*open)(int arch, unsigned mode, size_t *handle), major = 0, minor = 0;
  CapstoneInstruction *(*allocate)(size_t handle);
  if (!IMPORT_FUNCTION(library, version, "cs_version") || !IMPORT_FUNCTION(library, supports, "cs_support") ||
      !IMPORT_FUNCTION(library, open, "cs_open") || !IMPORT_FUNCTION(library, allocate, "cs_malloc") ||
      !IMPORT_FUNCTION(library, capstone->decode, "cs_disasm_iter") ||
      !IMPORT_FUNCTION(library, capstone->free, "cs_free") || !IMPORT_FUNCTION(library, capstone->close, "cs_close"))
    return SQLITE_OK;
  version(&major, &minor);
  if ((major != 4 && major != 5) || supports(WITHOUT_TEXT)) return SQLITE_OK;
  capstone->bytes_size = major == 4 ? 16 : 24;
  const Architecture *architecture = capstone->architecture;
  int error = open(architecture->arch, mode_of(architecture, capstone->machine), &capstone->handle);
  if (error) return error == OUT_OF_MEMORY ? SQLITE_NOMEM : SQLITE_OK;
  return (capstone->instruction = allocate(capstone->handle)) ? SQLITE_OK : SQLITE_NOMEM;
}

static int open_capstone(void *library, Machine machine, void **state) {
  Capstone *capstone = items_new(1, sizeof *capstone);
  if (!capstone) return SQLITE_NOMEM;
  *capstone = (Capstone){.machine = machine, architecture_of(machine)};
  int rc = set_up(capstone, library);
  if (capstone->instruction) {
    *state = capstone;
  } else {
    close_capstone(capstone);
  }
  return rc;
}

const Decoder capstone_decoder = {
    "PERFSQL_CAPSTONE",
    (const char *const[]){"libcapstone.so.5", "libcapstone.so.4", "libcapstone.so", NULL},
    "Instructions other than x86's need the library Capstone 4 or 5, and RISC-V needs 5. "
    "Install it (libcapstone-dev on Debian and Ubuntu), or set PERFSQL_CAPSTONE to its file.",
    knows,
    open_capstone,
    decode,
    close_capstone,
};
