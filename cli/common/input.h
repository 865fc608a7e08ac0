/* Which profile to read when the command line names none. */
#pragma once

/* /dev/stdin if a profile arrives there, and otherwise perf.data. It takes no byte from standard input. */
const char *input_default(void);

/* The same where standard input may hold SQL or data instead, so that only a recording counts. */
const char *input_default_beside_text(void);
