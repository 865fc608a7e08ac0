#include "cli/common/process.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/common/fail.h"

pid_t process_fork(void) {
  fflush(NULL);
  pid_t parent = getpid(), child = fork();
  if (child < 0) fail("cannot start a process: %s", strerror(errno));
  if (!child && (prctl(PR_SET_PDEATHSIG, SIGTERM) || getppid() != parent)) _exit(EXIT_ERROR);
  return child;
}

void process_become(char *const *words, const char *remedy) {
  execvp(words[0], words);
  if (errno == ENOENT) fail("cannot find %s; %s", words[0], remedy);
  fail("cannot run %s: %s", words[0], strerror(errno));
}

static volatile sig_atomic_t signalled_child;

static void pass_on(int number) { kill(signalled_child, number); }

void process_defer_signals(pid_t child) {
  signalled_child = child;
  signal(SIGINT, SIG_IGN);
  signal(SIGTERM, pass_on);
}

int process_wait(pid_t child) {
  int status;
  if (waitpid(child, &status, 0) < 0) fail("cannot wait for a process: %s", strerror(errno));
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
