/* Running other programs. A list of words ends with NULL, and its first is looked up in PATH. */
#pragma once

#include <sys/types.h>

/* Forks. The child does not outlive this process. */
pid_t process_fork(void);

/* Becomes the program, or fails with the remedy if it is not installed. */
_Noreturn void process_become(char *const *words, const char *remedy);

/* Leaves Ctrl-C to the child from now on, and passes it any request to end. */
void process_defer_signals(pid_t child);

/* The child's exit status, or 128 and the signal that ended it, as a shell gives it. */
int process_wait(pid_t child);
