/* On AArch64 and POWER a call leaves its return address in a register, which the kernel cannot tell from a stale one.
 * AArch64's chains leave it out, and so lack the caller of a function without a frame. POWER's always have it. */
#pragma once

#include "vtab/binary/unwind/link_use.h"
#include "vtab/import/perf/format/sample.h"
#include "vtab/import/perf/raw_stack.h"
#include "vtab/import/perf/user_code.h"

/* How the chains of an event that follows frame pointers treat the link register. */
Linkage linkage_of_event(const Recording *recording, const RecordedEvent *event);

/* Gives a stack whose `linkage` is its event's the register that the sample holds. */
void link_register_take(const Attr *attr, const Sample *sample, RawStack *stack);

typedef struct {
  UserCode code;
  LinkUses uses;
  Buffer chain;
} LinkMender;

void link_mender_init(LinkMender *mender, Builder *builder, UnwindStore *binaries);

/* The stack's new chain is valid until the next call. Adds to *flaws. */
int link_mender_mend(LinkMender *mender, RawStack *stack, StackFlaws *flaws);

void link_mender_free(LinkMender *mender);
