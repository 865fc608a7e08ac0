/* Samples itself on AArch64, where an emulator has no perf. It prints, for each sample, its 33 registers in perf's
 * order, the size of its stack and that stack. Samples are of main, outer and spin, in the second half with a signal
 * handler above. */
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

enum { SAMPLES = 20 };

static volatile sig_atomic_t wanted;
static char *stack_end;

static void put(const void *bytes, size_t size) {
  if (write(STDOUT_FILENO, bytes, size) != (ssize_t)size) _exit(1);
}

static void take_sample(int number, siginfo_t *info, void *context) {
  (void)number, (void)info, (void)context;
  if (!wanted) return;
  wanted--;
#ifdef __aarch64__
  const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
  uint64_t rest[] = {machine->sp, machine->pc, (uint64_t)stack_end - machine->sp};
  put(machine->regs, sizeof machine->regs);
  put(rest, sizeof rest);
  put((const void *)machine->sp, rest[2]);
#else
  put("", 0);
#endif
}

__attribute__((noinline)) static void spin(void) {
  for (wanted = SAMPLES / 2; wanted;) continue;
}

static void on_signal(int number) {
  spin();
  wanted = !number;
}

__attribute__((noinline)) static int outer(void) {
  spin();
  return raise(SIGUSR1) != 0;
}

int main(int argc, char **argv) {
  stack_end = argv[argc - 1];
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
  sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
  exit(outer());
}
