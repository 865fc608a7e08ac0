/* Makes a known number of system calls, or ends a call in an unusual way. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Four calls in each round, of which one fails. */
static int use_files(long rounds) {
  char byte;
  for (long i = 0; i < rounds; i++) {
    int file = open("/dev/zero", O_RDONLY);
    if (read(file, &byte, 1) != 1 || close(file) || !chdir("/no/such/folder")) return 1;
  }
  return 0;
}

static void *replace_program(void *path) {
  usleep(20000);
  execl(path, path, "1", NULL);
  return NULL;
}

static int exec_in_thread(char *path) {
  pthread_t thread;
  pthread_create(&thread, NULL, replace_program, path);
  return pause();
}

static int kill_child(void) {
  pid_t child = fork();
  if (!child) return pause();
  usleep(20000);
  kill(child, SIGKILL);
  return waitpid(child, NULL, 0) != child;
}

int main(int count, char **arguments) {
  if (count != 2) return 2;
  if (!strcmp(arguments[1], "exec")) return exec_in_thread(arguments[0]);
  if (!strcmp(arguments[1], "kill")) return kill_child();
  return use_files(strtol(arguments[1], NULL, 10));
}
