/* Spins in four functions, and between them tells perf, its parent, to start a new file: a thread that began in the
 * first file works in the second, and a forked child, which then runs this program anew, in the third and fourth. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SPIN_NS = 8000000, REST_US = 30000 };

static volatile unsigned sink;
static pthread_barrier_t turn;

static long long cpu_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

__attribute__((always_inline)) static inline void spin(void) {
  for (long long end = cpu_ns() + SPIN_NS; cpu_ns() < end;) {
    for (unsigned i = 0; i < 20000; i++) sink += i;
  }
}

static void in_main(void) { spin(); }
static void in_thread(void) { spin(); }
static void in_child(void) { spin(); }
static void after_exec(void) { spin(); }

/* perf names a file after the hundredth of a second in which it ends, so two must not end at once. */
static void rotate(pid_t perf) {
  kill(perf, SIGUSR2);
  usleep(REST_US);
}

static void *work(void *unused) {
  pthread_barrier_wait(&turn);
  in_thread();
  return unused;
}

int main(int argc, char **argv) {
  if (argc > 1) {
    after_exec();
    return 0;
  }
  pid_t perf = getppid();
  pthread_t thread;
  if (pthread_barrier_init(&turn, NULL, 2) || pthread_create(&thread, NULL, work, NULL)) return 1;
  in_main();
  rotate(perf);
  pthread_barrier_wait(&turn);
  if (pthread_join(thread, NULL)) return 1;
  if (fork() == 0) {
    rotate(perf);
    in_child();
    rotate(perf);
    return execl(argv[0], argv[0], "again", (char *)NULL);
  }
  int status;
  return wait(&status) < 0 || status != 0;
}
