#include "vtab/binary/unwind/unwind_error.h"

const UnwindErrorText unwind_errors[UNWIND_ERROR_COUNT] = {
    [UNWIND_STACK_CUT] = {"memory_invalid",
                          "These stacks go on beyond the bytes that were recorded, and lack their outer frames. Record "
                          "more of each with --call-graph dwarf,65528."},
    [UNWIND_NO_FILE] = {"invalid_elf",
                        "These stacks end in a binary that is missing here or of another build. Give the one that ran "
                        "under symfs=."},
    [UNWIND_NO_DATA] = {"unwind_info",
                        "These stacks end in code that has neither unwind data nor frame pointers. Build it with "
                        "-fasynchronous-unwind-tables, or install its debug package."},
    [UNWIND_UNMAPPED] = {"invalid_map",
                         "These stacks lead to an address that no recorded mapping holds. A few are usual during exec. "
                         "Otherwise the record of a mapping was lost, or some unwind data is wrong."},
    [UNWIND_UNSUPPORTED] = {"unsupported",
                            "These stacks cannot be unwound: only 64-bit x86 and ARM programs can. Build with "
                            "-fno-omit-frame-pointer, and record with --call-graph fp."},
};
