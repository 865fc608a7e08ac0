#pragma once

/* The profile to read when none is named: /dev/stdin if a recording arrives there, and otherwise perf.data. */
const char *input_default(void);
