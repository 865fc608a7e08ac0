#include "vtab/binary/unwind/link_use.h"

#include <dwarf.h>

#include "vtab/binary/unwind/code_trace.h"

enum { ARM_FP = 29, POWER_SP = 1, LONGEST_POWER_PROLOGUE = 64 };

typedef enum { NOT_DESCRIBED, UNDEFINED, UNTOUCHED, MOVED, SAVED } Whereabouts;

/* What unwind data says at an address. */
typedef struct {
  Whereabouts return_address, arm_fp;
  bool has_power_frame;
} FrameFacts;

static Whereabouts whereabouts_of(Dwarf_Frame *frame, int number) {
  Dwarf_Op room[3], *operations;
  size_t count;
  if (dwarf_frame_register(frame, number, room, &operations, &count)) return NOT_DESCRIBED;
  if (!count) return operations ? UNDEFINED : UNTOUCHED;
  return count == 1 && operations->atom == DW_OP_regx ? MOVED : SAVED;
}

static int read_facts(void *context, Dwarf_Frame *frame) {
  FrameFacts *facts = context;
  Dwarf_Op *operations;
  size_t count;
  int return_register = dwarf_frame_info(frame, NULL, NULL, NULL);
  if (return_register < 0 || dwarf_frame_cfa(frame, &operations, &count) || !count) return SQLITE_OK;
  bool is_plain_sp =
      count == 1 && operations->atom == DW_OP_bregx && operations->number == POWER_SP && !operations->number2;
  *facts = (FrameFacts){whereabouts_of(frame, return_register), whereabouts_of(frame, ARM_FP), !is_plain_sp};
  return SQLITE_OK;
}

static LinkUse use_without_data(CodeAddress code) {
  return code_is_in_plt(code) ? LINK_IS_CALLER : code.lacks_binary ? LINK_NEEDS_FILE : LINK_IS_UNKNOWN;
}

/* Unwind data does not say when the frame pointer is set, and some compilers describe no epilogues. */
static int find_arm_use(CodeAddress code, const FrameFacts *facts, LinkUse *use) {
  LinkFate fate;
  *use = facts->return_address == UNTOUCHED ? LINK_IS_CALLER : use_without_data(code);
  if (facts->return_address == UNDEFINED) *use = LINK_IS_STALE; /* the thread starts here */
  if (*use == LINK_IS_STALE) return SQLITE_OK;
  TRY(trace_link_register(code, &fate));
  if (*use == LINK_IS_CALLER) {
    if (fate == LINK_DEAD) *use = LINK_WAS_CALLER;
  } else if (fate == LINK_LIVE) {
    *use = LINK_SEEMS_CALLER;
  } else if (facts->return_address || fate == LINK_DEAD) {
    *use = facts->arm_fp == UNTOUCHED ? LINK_IS_STALE_AND_ALONE : LINK_IS_STALE;
  }
  return SQLITE_OK;
}

/* Whether the code goes on to make a frame before it reaches any branch. */
static int is_in_power_prologue(CodeAddress code, bool *result) {
  enum { BRANCH = 18, BRANCH_BY_REGISTER = 19, STWU = 37, STD = 62, STDUX_R1 = 0x7c21016a };
  *result = false;
  for (int i = 0; i < LONGEST_POWER_PROLOGUE && !*result; i++, code.address += 4) {
    Bytes bytes;
    TRY(code_read(code, &bytes));
    uint32_t word = bytes_u32(&bytes), opcode = word >> 26;
    if (bytes.failed || opcode == BRANCH || opcode == BRANCH_BY_REGISTER) break;
    bool stores_sp_at_sp = (word >> 21 & 31) == POWER_SP && (word >> 16 & 31) == POWER_SP;
    *result = (stores_sp_at_sp && (opcode == STWU || (opcode == STD && word & 1))) || (word & 0xffff07ff) == STDUX_R1;
  }
  return SQLITE_OK;
}

static int find_power_use(CodeAddress code, const FrameFacts *facts, LinkUse *use) {
  bool is_in_prologue;
  if (!facts->return_address) {
    *use = use_without_data(code);
  } else if (facts->return_address == UNTOUCHED || facts->return_address == MOVED) {
    *use = facts->has_power_frame ? LINK_IS_CALLER_FRAME_MADE : LINK_IS_CALLER;
  } else if (facts->has_power_frame || facts->return_address == UNDEFINED) {
    *use = LINK_IS_STALE;
  } else {
    TRY(is_in_power_prologue(code, &is_in_prologue));
    *use = is_in_prologue ? LINK_IS_CALLER : LINK_IS_STALE_FRAME_GONE;
  }
  return SQLITE_OK;
}

static int find_use(LinkUses *uses, uint64_t pc, int (*find)(CodeAddress, const FrameFacts *, LinkUse *),
                    LinkUse *use) {
  CodePlace place;
  uses->files.locate(uses->files.context, pc, &place);
  Key key = key_of_code(&place, pc);
  uint32_t known = map_get(&uses->by_address, key);
  if (known != NO_ID) {
    *use = known;
    return SQLITE_OK;
  }
  CodeAddress code;
  FrameFacts facts = {0};
  TRY(job_poll(uses->files.job));
  TRY(unwind_files_find(&uses->files, &place, pc, &code));
  TRY(code_visit_frame(code, read_facts, &facts));
  TRY(find(code, &facts, use));
  if (*use == LINK_IS_UNKNOWN && (binary_is_jit(place.binary) || place.binary->kind == BINARY_NONE))
    *use = LINK_IN_JIT_CODE;
  return map_put(&uses->by_address, key, *use);
}

int link_use_on_arm(LinkUses *uses, uint64_t pc, LinkUse *use) { return find_use(uses, pc, find_arm_use, use); }
int link_use_on_power(LinkUses *uses, uint64_t pc, LinkUse *use) { return find_use(uses, pc, find_power_use, use); }

void link_uses_free(LinkUses *uses) {
  unwind_files_free(&uses->files);
  map_free(&uses->by_address);
}
