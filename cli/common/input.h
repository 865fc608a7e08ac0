/* Decides which profile to read when the command line names none. */
#pragma once

/* Gives /dev/stdin if a profile arrives there, and otherwise perf.data. It consumes nothing from standard input. */
const char *input_default(void);

/* Like input_default, for when standard input may hold SQL or data. Only a perf recording then counts as a profile. */
const char *input_default_beside_text(void);
