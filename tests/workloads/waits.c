/* Waits of known lengths. It prints what the kernel itself calls the place of each. */
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void sleep_ms(long ms) { nanosleep(&(struct timespec){0, ms * 1000 * 1000}, NULL); }

/* Sleeps, and halfway looks at where the main thread of `pid` waits. */
static void watch(pid_t pid, const char *name, long ms) {
  char path[64], place[128] = "";
  sleep_ms(ms / 2);
  (void)snprintf(path, sizeof path, "/proc/%d/wchan", pid);
  FILE *file = fopen(path, "r");
  if (file && fgets(place, sizeof place, file)) dprintf(1, "%s %s\n", name, place);
  if (file) (void)fclose(file);
  sleep_ms(ms / 2);
}

static void *hold_lock(void *ready) {
  pthread_mutex_lock(&lock);
  pthread_barrier_wait(ready);
  watch(getpid(), "lock", 200);
  pthread_mutex_unlock(&lock);
  return NULL;
}

int main(void) {
  pthread_t holder;
  pthread_barrier_t ready;
  pthread_barrier_init(&ready, NULL, 2);
  pthread_create(&holder, NULL, hold_lock, &ready);
  pthread_barrier_wait(&ready);
  pthread_mutex_lock(&lock);
  pthread_join(holder, NULL);

  if (!fork()) {
    watch(getppid(), "child", 400);
    _exit(0);
  }
  wait(NULL);
  return 0;
}
