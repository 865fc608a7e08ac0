#include "vtab/import/perf/format/command_line.h"

#include <stdlib.h>

typedef struct {
  Recording *recording;
  uint32_t events_named, cgroups_named;
  uint32_t shared_by; /* how many events came before a -G with one cgroup, which then applies to them all */
  bool has_later_events;
} Pairing;

/* Commas separate events, also within a {group}, but not within /terms/. */
static uint32_t count_events(const char *list) {
  uint32_t count = 1;
  for (bool in_terms = false; *list; list++) {
    in_terms ^= *list == '/';
    count += *list == ',' && !in_terms;
  }
  return count;
}

/* Counts the CPUs in a list such as 0,2-5. */
static uint64_t count_cpus(const char *list) {
  uint64_t count = 0;
  for (char *end; *list; list = end + (*end != 0)) {
    uint64_t first = strtoull(list, &end, 10), last = *end == '-' ? strtoull(end + 1, &end, 10) : first;
    count += last - first + 1;
  }
  return count;
}

static int note_option(Pairing *pairing, char letter, const char *value) {
  Recording *recording = pairing->recording;
  recording->facts.names_tasks |= letter == 'p' || letter == 't' || letter == 'u';
  if (letter == 'C') recording->facts.omits_cpus = count_cpus(value) < recording->facts.cpus_online;
  if (letter == 'e') {
    pairing->events_named += count_events(value);
    pairing->has_later_events = pairing->cgroups_named > 0;
  }
  if (letter != 'G') return SQLITE_OK;
  for (size_t size;; value += size + 1) {
    size = strcspn(value, ",");
    uint32_t event = pairing->cgroups_named++;
    if (size && event < recording->events.count)
      TRY(strings_intern(recording->strings, value, size, &recording->events.items[event].cgroup));
    if (!value[size]) break;
  }
  if (pairing->cgroups_named == 1) pairing->shared_by = pairing->events_named;
  return SQLITE_OK;
}

/* Gives the letter of an option that takes a value, '?' for such an option that does not matter here, or 0 for one that
 * takes no value. Sets *value if the same word holds the value too. */
static char parse_option(const char *word, bool is_of_stat, const char **value) {
  static const struct {
    const char *name;
    char letter;
  } long_forms[] = {{"event", 'e'}, {"cgroup", 'G'}, {"cpu", 'C'}, {"pid", 'p'}, {"tid", 't'}, {"uid", 'u'}};
  static const char *const with_value[] = {"affinity",
                                           "branch-filter",
                                           "call-graph",
                                           "clang-opt",
                                           "clang-path",
                                           "clockid",
                                           "control",
                                           "count",
                                           "delay",
                                           "filter",
                                           "freq",
                                           "max-size",
                                           "mmap-flush",
                                           "mmap-pages",
                                           "num-thread-synthesize",
                                           "off-cpu-thresh",
                                           "output",
                                           "pfm-events",
                                           "proc-map-timeout",
                                           "realtime",
                                           "setup-filter",
                                           "switch-max-files",
                                           "switch-output-event",
                                           "synth",
                                           "vmlinux",
                                           NULL};
  static const char *const of_stat[] = {"cputype",
                                        "field-separator",
                                        "for-each-cgroup",
                                        "interval-count",
                                        "interval-print",
                                        "log-fd",
                                        "metrics",
                                        "post",
                                        "pre",
                                        "repeat",
                                        "td-level",
                                        "timeout",
                                        NULL};
  if (word[1] == '-') {
    const char *name = word + 2, *equals = strchr(name, '=');
    size_t size = strcspn(name, "=");
    *value = equals ? equals + 1 : NULL;
    for (size_t i = 0; i < COUNT_OF(long_forms); i++) {
      if (size == strlen(long_forms[i].name) && text_starts_with(name, long_forms[i].name)) return long_forms[i].letter;
    }
    return text_is_one_of(name, with_value) || text_is_one_of(name, of_stat) ? '?' : 0;
  }
  /* perf record's -I, -S and -z take a value only within the same word. */
  const char *letter = strpbrk(word, is_of_stat ? "CDeGIMoprtx" : "cCDeFGjkmoprtuISz");
  *value = letter && (letter[1] || (!is_of_stat && strchr("ISz", *letter))) ? letter + 1 : NULL;
  return letter ? *letter : 0;
}

int command_line_apply(Recording *recording) {
  const char **words = recording->arguments.items;
  uint32_t count = recording->arguments.count, at = 0;
  Pairing pairing = {recording};
  while (at < count && strcmp(words[at], "record") != 0) at++;
  /* The first word that is no option starts the workload's own command line. */
  for (at++; at < count && words[at][0] == '-' && strcmp(words[at], "--") != 0; at++) {
    const char *value;
    char letter = parse_option(words[at], recording->is_counting, &value);
    if (letter && !value && at + 1 < count) value = words[++at];
    if (letter && value) TRY(note_option(&pairing, letter, value));
  }
  /* A wildcard makes `shared_by` too low, so that count is used only if further events follow the cgroup. */
  uint32_t shared_by = pairing.shared_by && !pairing.has_later_events ? MAX_EVENTS : pairing.shared_by;
  for (uint32_t i = 1; i < MIN(shared_by, recording->events.count); i++) {
    RecordedEvent *event = &recording->events.items[i];
    if (!event->cgroup && !event_is_dummy(event->attr.type, event->attr.config))
      event->cgroup = recording->events.items[0].cgroup;
  }
  return SQLITE_OK;
}
