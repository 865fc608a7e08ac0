/* Runs other programs. A list of words ends with NULL, and its first word is looked up in PATH. */
#pragma once

#include <sys/types.h>

/* Forks. The child does not outlive this process. */
pid_t process_fork(void);

/* Replaces this process with the program. If that is not installed, fails with the remedy. */
_Noreturn void process_become(char *const *words, const char *remedy);

/* From now on this process ignores Ctrl-C, which the child gets too, and forwards SIGTERM to the child. */
void process_defer_signals(pid_t child);

/* Gives the child's exit status, or as a shell does, 128 plus the number of the signal that ended it. */
int process_wait(pid_t child);
