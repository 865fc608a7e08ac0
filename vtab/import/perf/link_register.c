#include "vtab/import/perf/link_register.h"

#include "vtab/binary/unwind/code_trace.h"
#include "vtab/import/perf/chains.h"

enum { ARM_LINK_BIT = 1 << 30, ARM_ADDRESS_BITS = 48 };

Linkage linkage_of_event(const Recording *recording, const RecordedEvent *event) {
  const char *arch = recording_described_by(recording)->facts.arch;
  uint64_t registers = event->attr.sample_type & SAMPLE_REGS_USER ? event->attr.sample_regs_user : 0;
  if (arch && text_starts_with(arch, "ppc")) return LINKAGE_POWER;
  if (arch ? !text_starts_with(arch, "aarch64") && strcmp(arch, "arm64") != 0 : (uint32_t)registers != ARM_LINK_BIT)
    return LINKAGE_NONE;
  return registers & ARM_LINK_BIT ? LINKAGE_ARM : event->is_off_cpu ? LINKAGE_NONE : LINKAGE_ARM_UNRECORDED;
}

static uint64_t low_bits(uint64_t value, int count) { return value & ((UINT64_C(1) << count) - 1); }

void link_register_take(const Attr *attr, const Sample *sample, RawStack *stack) {
  Bytes registers = sample->registers;
  for (uint64_t below = attr->sample_regs_user & (ARM_LINK_BIT - 1); below; below &= below - 1)
    bytes_skip(&registers, 8);
  stack->link = low_bits(bytes_u64(&registers), ARM_ADDRESS_BITS); /* the bits above may hold a signature */
  if (sample->register_abi != REGISTERS_OF_64_BITS) stack->linkage = LINKAGE_NONE;
}

void link_mender_init(LinkMender *mender, Builder *builder, UnwindStore *binaries) {
  *mender = (LinkMender){{builder->model}, .uses.files = {user_code_locate, &mender->code, binaries}};
  mender->uses.files.job = builder->job;
}

/* The binary at a user address; NO_ID if no executable code is mapped there. */
static uint32_t binary_at(const LinkMender *mender, uint64_t address) {
  const Model *model = mender->code.model;
  uint32_t mapping_id = model_find(model, &mender->code.context, MODE_USER, address).mapping;
  if (mapping_id == NO_ID) return NO_ID;
  const Mapping *mapping = &model->mappings.items[mapping_id];
  return mapping_may_run(mapping, &model->binaries.items[mapping->binary]) ? mapping->binary : NO_ID;
}

/* Strips the signature of pointer authentication. Its width depends on how the kernel was built, so this tries each
 * width of address until one points into code. */
static uint64_t without_signature(const LinkMender *mender, uint64_t link) {
  static const int widths[] = {ARM_ADDRESS_BITS, 47, 42, 39};
  for (size_t i = 0; i < COUNT_OF(widths); i++) {
    if (binary_at(mender, low_bits(link, widths[i]) - 1) != NO_ID) return low_bits(link, widths[i]);
  }
  return link;
}

/* A stale link register points into the function itself, so one that points into another binary is the caller. */
static bool is_in_other_binary(const LinkMender *mender, uint64_t pc, uint64_t link) {
  uint32_t binary = binary_at(mender, link - 1);
  return binary != NO_ID && binary != binary_at(mender, pc);
}

static int follows_call(LinkMender *mender, uint64_t link, bool *result) {
  Call call;
  TRY(call_before(&mender->uses.files, link, &call));
  *result = call.kind != CALL_NONE;
  return SQLITE_OK;
}

/* Judges the link register by the call before it. This is for code where neither the unwind data nor the instructions
 * up to a return show how the register is used. */
static int is_evidently_caller(LinkMender *mender, uint64_t pc, uint64_t link, bool *result) {
  if (is_in_other_binary(mender, pc, link)) return follows_call(mender, link, result);
  Reach reach;
  TRY(call_reaches(&mender->uses.files, link, pc, &reach));
  *result = reach == REACHED_WITHOUT_FRAME;
  return SQLITE_OK;
}

/* Sets *is_missing if the link register holds a caller that the chain lacks. `next` follows `pc` in the chain, or is
 * 0. */
static int check_arm_link(LinkMender *mender, uint64_t pc, uint64_t link, uint64_t next, bool *is_missing,
                          StackFlaws *flaws) {
  LinkUse use;
  TRY(link_use_on_arm(&mender->uses, pc, &use));
  *is_missing = false;
  if (use == LINK_IS_STALE_AND_ALONE) *flaws |= FLAW_NO_FRAME_RECORD;
  if (!link) return SQLITE_OK;
  if (link == next) { /* it belongs there twice only in a function that has called itself */
    Reach reach = UNREACHED;
    if (use == LINK_IS_CALLER || use == LINK_SEEMS_CALLER)
      TRY(call_reaches(&mender->uses.files, link, link - 4, &reach));
    *is_missing = reach != UNREACHED;
  } else if (use == LINK_IS_CALLER || use == LINK_WAS_CALLER) {
    *is_missing = true;
  } else if (use == LINK_SEEMS_CALLER) {
    TRY(follows_call(mender, link, is_missing));
  } else if (use == LINK_NEEDS_FILE || use == LINK_IS_UNKNOWN) {
    TRY(is_evidently_caller(mender, pc, link, is_missing));
    if (!*is_missing) *flaws |= use == LINK_NEEDS_FILE ? FLAW_LINK_NEEDS_FILE : FLAW_CALLER_IN_DOUBT;
  }
  return SQLITE_OK;
}

static int append_bytes(LinkMender *mender, Bytes bytes) { return buffer_append(&mender->chain, bytes.at, bytes.left); }

/* `frames` are the user frames, of which the first is the address where the program was interrupted. */
static int mend_arm_frames(LinkMender *mender, const RawStack *stack, Bytes frames, StackFlaws *flaws) {
  uint64_t pc = bytes_u64(&frames);
  TRY(chain_append(&mender->chain, pc, frames.swap));
  if (stack->linkage == LINKAGE_ARM_UNRECORDED) {
    LinkUse use;
    TRY(link_use_on_arm(&mender->uses, pc, &use));
    if (use == LINK_IS_CALLER || use == LINK_SEEMS_CALLER) *flaws |= FLAW_LINK_UNRECORDED;
    if (use == LINK_IS_STALE_AND_ALONE) *flaws |= FLAW_NO_FRAME_RECORD;
  } else {
    uint64_t link = without_signature(mender, stack->link), next = frames.left ? load_u64(frames.at, frames.swap) : 0;
    bool is_missing;
    TRY(check_arm_link(mender, pc, link, next, &is_missing, flaws));
    if (is_missing) TRY(chain_append(&mender->chain, link, frames.swap));
  }
  return append_bytes(mender, frames);
}

/* POWER's chain has the pc, the link register, and then the slot of the stack frame in which a function saves that
 * register. The caller is one of those two. Before the function has made its frame, the link register is the caller and
 * the slot is the caller's caller. */
static int mend_power_frames(LinkMender *mender, Bytes frames, StackFlaws *flaws) {
  if (frames.left < 16) return append_bytes(mender, frames);
  uint64_t pc = bytes_u64(&frames), link = bytes_u64(&frames);
  uint64_t saved = frames.left ? load_u64(frames.at, frames.swap) : 0;
  LinkUse use;
  TRY(link_use_on_power(&mender->uses, pc, &use));
  bool keeps_link = use == LINK_IS_CALLER || use == LINK_IS_CALLER_FRAME_MADE;
  if (use == LINK_IS_STALE_FRAME_GONE) *flaws |= FLAW_CALLER_IN_DOUBT;
  if (use >= LINK_NEEDS_FILE && link != saved && binary_at(mender, link - 1) != NO_ID) {
    keeps_link = true;
    if (use == LINK_IN_JIT_CODE || !is_in_other_binary(mender, pc, link))
      *flaws |= use == LINK_NEEDS_FILE ? FLAW_LINK_NEEDS_FILE : FLAW_CALLER_IN_DOUBT;
  }
  if (use == LINK_IS_CALLER_FRAME_MADE || (use >= LINK_NEEDS_FILE && keeps_link && !saved)) bytes_skip(&frames, 8);
  TRY(chain_append(&mender->chain, pc, frames.swap));
  if (keeps_link) TRY(chain_append(&mender->chain, link, frames.swap));
  return append_bytes(mender, frames);
}

/* In the kernel's frames, POWER writes 0 for a link register or a saved one that it knows is not a caller. */
static int append_without_zeros(LinkMender *mender, Bytes frames) {
  while (frames.left) {
    uint64_t address = bytes_u64(&frames);
    if (address) TRY(chain_append(&mender->chain, address, frames.swap));
  }
  return SQLITE_OK;
}

/* Takes the addresses up to the next marker. */
static Bytes take_frames(Bytes *chain) {
  size_t count = 0;
  while (8 * count < chain->left && load_u64(chain->at + 8 * count, chain->swap) < (uint64_t)CONTEXT_FIRST) count++;
  return bytes_take(chain, count, 8);
}

/* POWER's chain starts afresh, with a marker, at each signal or interrupt. */
int link_mender_mend(LinkMender *mender, RawStack *stack, StackFlaws *flaws) {
  Bytes chain = stack->chain;
  bool is_power = stack->linkage == LINKAGE_POWER, is_innermost = true;
  user_code_enter(&mender->code, stack->context);
  mender->chain.count = 0;
  TRY(append_bytes(mender, take_frames(&chain)));
  while (chain.left) {
    int64_t marker = (int64_t)bytes_u64(&chain);
    Bytes frames = take_frames(&chain);
    TRY(chain_append(&mender->chain, (uint64_t)marker, chain.swap));
    if (is_power && marker == CONTEXT_KERNEL) {
      TRY(append_without_zeros(mender, frames));
    } else if (marker == CONTEXT_USER && frames.left && (is_power || is_innermost)) {
      TRY(is_power ? mend_power_frames(mender, frames, flaws) : mend_arm_frames(mender, stack, frames, flaws));
      is_innermost = false;
    } else {
      TRY(append_bytes(mender, frames));
    }
  }
  stack->chain = (Bytes){mender->chain.items, mender->chain.count, chain.swap};
  return SQLITE_OK;
}

void link_mender_free(LinkMender *mender) {
  link_uses_free(&mender->uses);
  array_free(&mender->chain);
}
