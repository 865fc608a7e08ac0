/* Two processes pass a byte back and forth as many times as the argument says. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int ping[2], pong[2];
  if (argc != 2 || pipe(ping) || pipe(pong)) return 1;
  pid_t child = fork();
  char byte = 0;
  for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
    if (child && write(ping[1], &byte, 1) != 1) return 1;
    if (read(child ? pong[0] : ping[0], &byte, 1) != 1) return 1;
    if (!child && write(pong[1], &byte, 1) != 1) return 1;
  }
  return child && wait(NULL) != child;
}
