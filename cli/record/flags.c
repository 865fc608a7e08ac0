#include "cli/record/flags.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cli/common/fail.h"
#include "cli/common/process.h"
#include "cli/common/text.h"

#define SCHEDULER_EVENTS "sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new"
#define SYSCALL_EVENTS "raw_syscalls:sys_enter,raw_syscalls:sys_exit"
/* A copy of the stack is large, and an exit has the same stack as its entry. So with --dwarf, only entries get one. */
#define LIGHT_SYSCALL_EVENTS "raw_syscalls:sys_enter,raw_syscalls:sys_exit/call-graph=no/"
#define EVERY_SWITCH "context-switches/period=1,name=context-switches/"

/* Asks perf itself, since it may have capabilities that this command lacks. */
static bool can_count(const char *events) {
  char *trial[] = {"perf", "stat", "-e", (char *)events, "true", NULL};
  posix_spawn_file_actions_t silence;
  posix_spawn_file_actions_init(&silence);
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
    posix_spawn_file_actions_addopen(&silence, stream, "/dev/null", O_RDWR, 0);
  pid_t child;
  int error = posix_spawnp(&child, trial[0], &silence, NULL, trial, environ);
  posix_spawn_file_actions_destroy(&silence);
  if (error == ENOENT) fail("cannot find perf; " PERF_REMEDY);
  if (error) fail("cannot run perf: %s", strerror(error));
  return process_wait(child) == 0;
}

static const char *paranoia(void) {
  static char level[16];
  FILE *setting = fopen("/proc/sys/kernel/perf_event_paranoid", "r");
  if (!setting) return "unknown";
  bool is_read = fscanf(setting, "%15s", level) == 1;
  fclose(setting);
  return is_read ? level : "unknown";
}

static void require_recording(void) {
  if (can_count("cpu-clock:u")) return;
  fail(
      "perf cannot record here; 'perf stat true' shows its own reason. kernel.perf_event_paranoid is %s. If that is "
      "over 2, run as root, or run: sudo sysctl kernel.perf_event_paranoid=1. A container needs --cap-add PERFMON.",
      paranoia());
}

/* Given no event, perf picks cycles or a timer by itself, but beside tracepoints one must be named. cpu-clock is used
 * because its unit is time, like that of waits, and every VM has it. perf's -F would thin out the tracepoints too, so
 * the frequency is set on this event alone. */
static void add_timer(Words *command, const Wishes *wishes) {
  if (wishes->own_events && wishes->frequency)
    fail("-F would also thin out the events of --off-cpu and --syscalls; write -e EVENT/freq=N/ instead");
  if (wishes->own_events) return;
  WORDS_ADD(command, "-e",
            wishes->frequency ? text_format("cpu-clock/freq=%s,name=cpu-clock/", wishes->frequency) : "cpu-clock");
}

/* Records as much about waits as this user may: their stacks and who woke whom, or else only their stacks, or else only
 * their times. */
static void add_off_cpu(Words *command) {
  words_add(command, "--switch-events");
  if (can_count(SCHEDULER_EVENTS)) {
    WORDS_ADD(command, "-e", SCHEDULER_EVENTS);
  } else if (can_count("context-switches:k")) {
    WORDS_ADD(command, "-e", EVERY_SWITCH);
    warn(
        "the scheduler's tracepoints cannot be opened, so the recording will not say which thread woke which; "
        "run as root for that");
  } else {
    warn(
        "the recording will show when threads wait, but not where, because kernel.perf_event_paranoid is %s; for "
        "stacks, run as root, or run: sudo sysctl kernel.perf_event_paranoid=1",
        paranoia());
  }
}

static bool copies_stacks(const Wishes *wishes) {
  return wishes->call_graph && text_starts_with(wishes->call_graph, "dwarf");
}

static void add_syscalls(Words *command, const Wishes *wishes) {
  if (!can_count(SYSCALL_EVENTS)) {
    fail(
        "--syscalls needs the kernel's tracepoints, which perf cannot open here; run as root, with tracefs mounted "
        "on /sys/kernel/tracing");
  }
  WORDS_ADD(command, "-e", copies_stacks(wishes) ? LIGHT_SYSCALL_EVENTS : SYSCALL_EVENTS);
}

/* Larger buffers need CAP_IPC_LOCK, which even root often lacks in a container. */
static bool can_lock_memory(void) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
  return !syscall(SYS_capget, &header, sets) && (sets[0].effective & CAP_TO_MASK(CAP_IPC_LOCK));
}

void flags_add(Words *command, const Wishes *wishes) {
  bool sees_kernel = can_count("cpu-clock:k");
  if (!sees_kernel) require_recording();
  if (wishes->call_graph) {
    WORDS_ADD(command, "--call-graph", wishes->call_graph);
  } else {
    words_add(command, "-g");
  }
  /* Some kernels refuse all stacks to a user who may not see the kernel's, unless perf asks for the program's only. */
  if (!sees_kernel) words_add(command, "--user-callchains");
  WORDS_ADD(command, "-k", "mono");
  bool traces = wishes->off_cpu || wishes->syscalls;
  if (traces) {
    add_timer(command, wishes);
  } else if (wishes->frequency) {
    WORDS_ADD(command, "-F", wishes->frequency);
  }
  if (wishes->off_cpu) add_off_cpu(command);
  if (wishes->syscalls) add_syscalls(command, wishes);
  /* Tracepoints and copies of the stack come in bursts that overflow the default buffer. */
  if ((traces || copies_stacks(wishes)) && can_lock_memory())
    WORDS_ADD(command, "-m", wishes->syscalls && copies_stacks(wishes) ? "32M" : "8M");
}
