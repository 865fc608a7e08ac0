#include "cli/common/pipe_writer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/fail.h"
#include "cli/common/text.h"

enum { PATH_SIZE = 64, TEXT_SIZE = 4096 };

/* Matches a command line on which perf writes to standard output: "perf ... -o -" or "perf script". */
#define PERF_TO_OUTPUT "(^|[ /])perf[-_.0-9]* (.* )?((-[a-zA-Z]*o ?|--output[= ])-|script)( |$)"

typedef enum { END_NONE, END_READ, END_WRITE, END_HIDDEN } PipeEnd;

/* Reads the start of /proc/PID/NAME. The NUL bytes that separate arguments become spaces. */
static void read_text(int pid, const char *name, char *text) {
  char path[PATH_SIZE];
  snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
  int file = open(path, O_RDONLY);
  ssize_t size = file < 0 ? 0 : read(file, text, TEXT_SIZE - 1);
  for (ssize_t i = 0; i < size; i++)
    if (!text[i]) text[i] = ' ';
  text[size < 0 ? 0 : size] = '\0';
  if (file >= 0) close(file);
}

/* Compares the texts of the two links, since stat could block on a file that another process has open over a
 * network. */
static bool is_our_pipe(int folder, const char *descriptor) {
  char ours[PATH_SIZE] = "", theirs[PATH_SIZE] = "";
  return readlinkat(folder, descriptor, theirs, sizeof theirs - 1) > 0 &&
         readlink("/proc/self/fd/0", ours, sizeof ours - 1) > 0 && strcmp(ours, theirs) == 0;
}

/* Any descriptor counts, since a process that was just forked has not yet moved its end to standard output. */
static PipeEnd end_held_by(int pid) {
  char path[PATH_SIZE];
  snprintf(path, sizeof path, "/proc/%d/fd", pid);
  DIR *descriptors = opendir(path);
  if (!descriptors) return errno == EACCES ? END_HIDDEN : END_NONE;
  PipeEnd end = END_NONE;
  struct stat link;
  for (const struct dirent *entry; end != END_WRITE && (entry = readdir(descriptors));) {
    if (is_our_pipe(dirfd(descriptors), entry->d_name) &&
        !fstatat(dirfd(descriptors), entry->d_name, &link, AT_SYMLINK_NOFOLLOW))
      end = link.st_mode & S_IWUSR ? END_WRITE : END_READ;
  }
  closedir(descriptors);
  return end;
}

static int parent_of(int pid) {
  char status[TEXT_SIZE];
  read_text(pid, "status", status);
  const char *line = strstr(status, "\nPPid:");
  return line ? (int)strtol(line + strlen("\nPPid:"), NULL, 10) : -1;
}

/* Only the parent's standard input counts. While a shell builds a pipeline, it briefly holds the pipe under another
 * descriptor. */
bool pipe_is_inherited(void) {
  char path[PATH_SIZE];
  snprintf(path, sizeof path, "/proc/%d/fd/0", getppid());
  return is_our_pipe(AT_FDCWD, path);
}

bool pipe_was_made_by_shell(void) {
  char name[TEXT_SIZE];
  read_text(getppid(), "comm", name);
  return text_ends_with(name, "sh\n") && !pipe_is_inherited();
}

static PipeWriter classify(int pid, const regex_t *perf_to_output, bool may_be_pipeline) {
  char arguments[TEXT_SIZE];
  read_text(pid, "cmdline", arguments);
  bool is_perf = !regexec(perf_to_output, arguments, 0, NULL, 0);
  if (!is_perf && !(may_be_pipeline && parent_of(pid) == getppid())) return WRITER_UNRELATED;
  PipeEnd end = end_held_by(pid);
  /* sudo hides its descriptors, but the commands of a pipeline share a process group. */
  if (end == END_HIDDEN) return is_perf && getpgid(pid) == getpgrp() ? WRITER_PERF : WRITER_UNRELATED;
  if (end != END_WRITE) return WRITER_UNRELATED;
  return is_perf ? WRITER_PERF : WRITER_PIPELINE;
}

PipeWriter pipe_writer(void) {
  DIR *processes = opendir("/proc");
  if (!processes) return WRITER_UNRELATED;
  regex_t perf_to_output;
  if (regcomp(&perf_to_output, PERF_TO_OUTPUT, REG_EXTENDED | REG_NOSUB)) fail("out of memory");
  bool may_be_pipeline = !pipe_is_inherited();
  PipeWriter best = WRITER_UNRELATED;
  for (const struct dirent *entry; best != WRITER_PERF && (entry = readdir(processes));) {
    int pid = (int)strtol(entry->d_name, NULL, 10);
    if (pid <= 0 || pid == getpid() || pid == getppid()) continue;
    PipeWriter writer = classify(pid, &perf_to_output, may_be_pipeline);
    if (writer > best) best = writer;
  }
  regfree(&perf_to_output);
  closedir(processes);
  return best;
}
