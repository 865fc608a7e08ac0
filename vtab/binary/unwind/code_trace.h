/* Learns about a frame by following its function's instructions, where unwind data is absent or says too little. */
#pragma once

#include "vtab/binary/unwind/instruction.h"
#include "vtab/binary/unwind/unwind_file.h"

/* A register's value in terms of the registers where the trace began. TRACED_SUM is base + offset, and TRACED_WORD is
 * the word that was stored at that address. */
typedef struct {
  enum { TRACED_UNKNOWN, TRACED_SUM, TRACED_WORD } kind;
  FrameRegister base;
  int64_t offset;
} Traced;

typedef struct {
  Traced values[REG_OTHER];
} TracedRegisters;

/* The registers once the function has returned, all unknown if no way to a return was found. `follows_call` says that
 * the address is a return address. */
int trace_to_return(CodeAddress from, bool follows_call, TracedRegisters *registers);

typedef enum { LINK_UNTRACED, LINK_LIVE, LINK_DEAD } LinkFate;

/* For AArch64. *fate is LINK_LIVE if the link register holds the return address and the frame pointer holds the
 * caller's value, as before a prologue or after an epilogue. */
int trace_link_register(CodeAddress from, LinkFate *fate);

typedef enum { CALL_UNREADABLE, CALL_NONE, CALL_DIRECT, CALL_INDIRECT } CallKind;

typedef struct {
  CallKind kind;
  CodeAddress site, target; /* site.file is NULL outside code; `target` is set only for a direct call */
} Call;

/* The call whose last byte is at the address. */
int call_ending_at(CodeAddress last_byte, Call *call);

/* The call that would return to this address of the process. */
int call_before(UnwindFiles *files, uint64_t return_address, Call *call);

typedef enum { UNREACHED, REACHED, REACHED_WITHOUT_FRAME } Reach;

/* Tells whether a direct call precedes the return address, and whether `address` can be reached from that call's
 * target. Both are addresses in the process. */
int call_reaches(UnwindFiles *files, uint64_t return_address, uint64_t address, Reach *reach);
