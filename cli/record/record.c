#include "cli/record/record.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/common/fail.h"
#include "cli/common/process.h"
#include "cli/common/text.h"
#include "cli/help/help.h"
#include "cli/record/flags.h"

#define DEFAULT_OUTPUT "perf.data"
#define NEED_NO_QUOTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"

enum { PERF_FAILED = 255 };

typedef struct {
  Wishes wishes;
  Words flags, program; /* both for perf */
  const char *output;
  bool has_target, has_period, wants_help;
} Request;

/* Gives the value of -x VALUE, -xVALUE, --name VALUE or --name=VALUE, and leaves *at on the last word. Gives NULL if
 * argv[*at] is another option. `letter` may be NULL. */
static char *take_value(const char *letter, const char *name, int argc, char **argv, int *at) {
  char *word = argv[*at];
  if ((letter && text_equals(word, letter)) || text_equals(word, name)) {
    if (++*at == argc || text_equals(argv[*at], "--")) fail("%s needs a value; see perfsql help record", word);
    return argv[*at];
  }
  if (text_starts_with(word, name) && word[strlen(name)] == '=') return word + strlen(name) + 1;
  return letter && text_starts_with(word, letter) ? word + strlen(letter) : NULL;
}

typedef enum { ROLE_OTHER, ROLE_TARGET, ROLE_PERIOD, ROLE_EVENT, ROLE_FREQUENCY, ROLE_CALL_GRAPH, ROLE_OUTPUT } Role;

/* The options of perf record that take a value. They are all listed so that a value is not mistaken for the program. */
static const struct {
  char *letter, *name;
  Role role;
} valued_options[] = {
    {"-c", "--count", ROLE_PERIOD},
    {"-e", "--event", ROLE_EVENT},
    {"-F", "--freq", ROLE_FREQUENCY},
    {"-o", "--output", ROLE_OUTPUT},
    {NULL, "--call-graph", ROLE_CALL_GRAPH},
    {"-p", "--pid", ROLE_TARGET},
    {"-t", "--tid", ROLE_TARGET},
    {"-u", "--uid", ROLE_TARGET},
    {"-C", "--cpu", ROLE_TARGET},
    {"-D", "--delay"},
    {"-G", "--cgroup"},
    {"-j", "--branch-filter"},
    {"-k", "--clockid"},
    {"-m", "--mmap-pages"},
    {"-r", "--realtime"},
    {NULL, "--affinity"},
    {NULL, "--control"},
    {NULL, "--filter"},
    {NULL, "--max-size"},
    {NULL, "--mmap-flush"},
    {NULL, "--num-thread-synthesize"},
    {NULL, "--proc-map-timeout"},
    {NULL, "--synth"},
    {NULL, "--vmlinux"},
};

bool record_option_takes_value(const char *word) {
  for (size_t i = 0; i < COUNT_OF(valued_options); i++) {
    const char *letter = valued_options[i].letter;
    if ((letter && text_equals(word, letter)) || text_equals(word, valued_options[i].name)) return true;
  }
  return false;
}

static void use_value(Request *request, Role role, char *option, char *value) {
  if (role == ROLE_FREQUENCY) {
    request->wishes.frequency = value;
  } else if (role == ROLE_CALL_GRAPH) {
    request->wishes.call_graph = value;
  } else if (role == ROLE_OUTPUT) {
    request->output = value;
  } else {
    WORDS_ADD(&request->flags, option, value);
  }
  request->has_target |= role == ROLE_TARGET;
  request->has_period |= role == ROLE_PERIOD;
  request->wishes.own_events |= role == ROLE_EVENT;
}

/* Returns false if argv[*at] is not one of valued_options. */
static bool take_valued_option(Request *request, int argc, char **argv, int *at) {
  for (size_t i = 0; i < COUNT_OF(valued_options); i++) {
    char *letter = valued_options[i].letter, *name = valued_options[i].name;
    char *value = take_value(letter, name, argc, argv, at);
    if (!value) continue;
    use_value(request, valued_options[i].role, letter ? letter : name, value);
    return true;
  }
  return false;
}

static void take_option(Request *request, int argc, char **argv, int *at) {
  if (take_valued_option(request, argc, argv, at)) return;
  char *word = argv[*at];
  if (text_starts_with(word, "--switch-output") || text_equals(word, "--timestamp-filename"))
    fail("record writes one file, so it has no option %s; run perf record itself, whose files work as well", word);
  if (text_equals(word, "--off-cpu")) {
    request->wishes.off_cpu = true;
  } else if (text_equals(word, "--syscalls")) {
    request->wishes.syscalls = true;
  } else if (text_equals(word, "--dwarf")) {
    request->wishes.call_graph = "dwarf";
  } else if (text_equals(word, "-h") || text_equals(word, "--help")) {
    request->wants_help = true;
  } else if (text_equals(word, "-a") || text_equals(word, "--all-cpus")) {
    words_add(&request->flags, "-a");
    request->has_target = true;
  } else if (!text_equals(word, "-g")) { /* Stacks are always recorded. */
    words_add(&request->flags, word);
  }
}

static Request parse(int argc, char **argv) {
  Request request = {.output = DEFAULT_OUTPUT};
  int at = 0;
  for (; at < argc && argv[at][0] == '-' && !text_equals(argv[at], "--"); at++) take_option(&request, argc, argv, &at);
  if (at < argc && text_equals(argv[at], "--")) at++;
  words_add_all(&request.program, argv + at, (size_t)(argc - at));
  return request;
}

/* Gives the word as it would be typed in a shell. */
static char *shell_quoted(const char *word) {
  if (*word && !word[strspn(word, NEED_NO_QUOTES)]) return text_format("%s", word);
  sqlite3_str *text = sqlite3_str_new(NULL);
  for (; *word; word++) sqlite3_str_appendf(text, *word == '\'' ? "'\\''" : "%c", *word);
  return text_format("'%z'", text_finish(text));
}

static void show(const Words *command) {
  sqlite3_str *line = sqlite3_str_new(NULL);
  for (size_t i = 0; i < command->count; i++)
    sqlite3_str_appendf(line, "%s%z", i ? " " : "", shell_quoted(command->items[i]));
  fprintf(stderr, "%s\n", text_finish(line));
}

static void suggest_next(const Request *request) {
  const char *input =
      text_equals(request->output, DEFAULT_OUTPUT) ? "" : text_format(" -i %z", shell_quoted(request->output));
  fprintf(stderr, "Next, try:\n  perfsql report%s\n  perfsql flamegraph%s -o cpu.svg\n", input, input);
  if (request->wishes.off_cpu)
    fprintf(stderr, "  perfsql threads%s\n  perfsql flamegraph%s --off-cpu -o off-cpu.svg\n", input, input);
  if (request->wishes.syscalls) fprintf(stderr, "  perfsql syscalls%s\n", input);
}

/* perf exits with the status of the recorded program, so only the file shows whether the recording succeeded. */
static bool was_written(const char *path, const struct stat *before) {
  struct stat now;
  return !stat(path, &now) && now.st_size > 0 &&
         (now.st_ino != before->st_ino || memcmp(&now.st_mtim, &before->st_mtim, sizeof now.st_mtim) != 0);
}

int record_run(int argc, char **argv) {
  Request request = parse(argc, argv);
  if (request.wants_help) return help_run(1, (char *[]){"record", NULL});
  if (!request.program.count && !request.has_target)
    fail("record needs a program or a process, as in: perfsql record -- ./program, or perfsql record -p PID");
  if (request.has_period && (request.wishes.off_cpu || request.wishes.syscalls))
    fail("-c would also thin out the events of --off-cpu and --syscalls; write -e EVENT/period=N/ instead");

  Words command = {0};
  WORDS_ADD(&command, "perf", "record");
  flags_add(&command, &request.wishes);
  words_add_all(&command, request.flags.items, request.flags.count);
  WORDS_ADD(&command, "-o", (char *)request.output);
  if (request.program.count) words_add(&command, "--");
  words_add_all(&command, request.program.items, request.program.count);
  show(&command);
  if (!request.program.count) fputs("Recording; press Ctrl-C to stop.\n", stderr);
  if (text_equals(request.output, "-")) process_become(command.items, PERF_REMEDY);

  struct stat before = {0};
  stat(request.output, &before);
  pid_t perf = process_fork();
  if (!perf) process_become(command.items, PERF_REMEDY);
  process_defer_signals(perf);
  int status = process_wait(perf);
  if (status == PERF_FAILED || !was_written(request.output, &before))
    fail("perf did not finish a recording in '%s'; its reason is above", request.output);
  suggest_next(&request);
  return status == 128 + SIGINT ? 0 : status; /* Ctrl-C is the usual way to end a recording. */
}
