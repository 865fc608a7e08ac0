#include "vtab/import/perf/format/features.h"

#include <stddef.h>
#include <stdlib.h>

#include "vtab/import/perf/format/hiperf_symbols.h"

enum { BUILD_ID_FIELD_SIZE = 24 };

typedef int FeatureParser(Recording *recording, Bytes *in);

/* Leaves *out alone if the text is empty. */
static int text_intern(Recording *recording, Bytes text, const char **out) {
  return text.left && *text.at ? strings_intern(recording->strings, (const char *)text.at, text.left, out) : SQLITE_OK;
}

static Bytes counted_text(Bytes *in) { return bytes_take(in, bytes_u32(in), 1); }

int build_id_parse(Recording *recording, uint16_t misc, Bytes body) {
  bytes_skip(&body, 4); /* pid */
  Bytes id = bytes_take(&body, BUILD_ID_FIELD_SIZE, 1);
  CpuMode mode = misc & MISC_CPU_MODE;
  if (!body.left || mode == MODE_GUEST_KERNEL || mode == MODE_GUEST_USER) return SQLITE_OK;
  size_t size = MAX_BUILD_ID_SIZE;
  if (misc & MISC_BUILD_ID_SIZE) {
    size = id.at[MAX_BUILD_ID_SIZE];
  } else {
    while (size > 8 && !load_u32(id.at + size - 4, false)) size -= 4; /* shorter ids are padded with zeros */
  }
  FileBuildId file;
  TRY(build_id_intern(recording->strings, id.at, size, &file.build_id));
  TRY(strings_intern_path(recording->strings, (const char *)body.at, body.left, &file.path));
  TRY(recording_add_build_id(recording, file));
  /* Where perf found a vmlinux, the kernel's id is filed under that file's path. */
  if (mode != MODE_KERNEL || !strstr(file.path, "vmlinux")) return SQLITE_OK;
  TRY(strings_intern(recording->strings, KERNEL_NAME, SIZE_MAX, &file.path));
  return recording_add_build_id(recording, file);
}

int event_type_parse(Recording *recording, Bytes entry) {
  uint64_t config = bytes_u64(&entry);
  /* Entries are in the events' order, and a config alone does not tell cycles from cpu-clock. */
  for (uint32_t i = 0; i < recording->events.count; i++) {
    RecordedEvent *event = &recording->events.items[i];
    if (!event->name && event->attr.config == config) return text_intern(recording, entry, &event->name);
  }
  return SQLITE_OK;
}

static int parse_build_ids(Recording *recording, Bytes *in) {
  while (in->left) {
    bytes_skip(in, 4); /* type */
    uint16_t misc = bytes_u16(in);
    uint64_t size = bytes_u16(in);
    TRY(build_id_parse(recording, misc, bytes_take(in, size - RECORD_HEADER_SIZE, 1)));
  }
  return SQLITE_OK;
}

static int parse_tracing_data(Recording *recording, Bytes *in) {
  return trace_formats_parse(&recording->trace_formats, in, recording->strings);
}

static int parse_cpu_count(Recording *recording, Bytes *in) {
  recording->facts.cpus_present = bytes_u32(in);
  recording->facts.cpus_online = bytes_u32(in);
  return SQLITE_OK;
}

static int parse_memory(Recording *recording, Bytes *in) {
  recording->facts.memory_kb = bytes_u64(in);
  return SQLITE_OK;
}

static int parse_command_line(Recording *recording, Bytes *in) {
  if (recording->is_hiperf) return text_intern(recording, counted_text(in), &recording->facts.cmdline);
  recording->arguments.count = 0;
  for (uint32_t left = bytes_u32(in); left && !in->failed; left--) {
    const char *argument = "";
    TRY(text_intern(recording, counted_text(in), &argument));
    TRY(array_push(&recording->arguments, argument));
  }
  sqlite3_str *line = sqlite3_str_new(NULL);
  for (uint32_t i = 0; i < recording->arguments.count; i++) {
    sqlite3_str_appendf(line, "%s%s", i ? " " : "", recording->arguments.items[i]);
  }
  int rc = sqlite3_str_errcode(line);
  char *text = sqlite3_str_finish(line);
  if (!rc && text) rc = strings_intern(recording->strings, text, strlen(text), &recording->facts.cmdline);
  sqlite3_free(text);
  return rc;
}

static int parse_event_names(Recording *recording, Bytes *in) {
  uint32_t count = bytes_u32(in);
  uint32_t attr_size = bytes_u32(in);
  for (uint32_t position = 0; position < count && !in->failed; position++) {
    bytes_skip(in, attr_size);
    uint32_t id_count = bytes_u32(in);
    Bytes name = counted_text(in);
    Bytes ids = bytes_take(in, id_count, 8);
    uint32_t event = map_get(&recording->event_by_id, (Key){bytes_u64(&ids), 0});
    if (event == NO_ID) event = position;
    if (event < recording->events.count) TRY(text_intern(recording, name, &recording->events.items[event].name));
  }
  return SQLITE_OK;
}

/* Before 4.4, perf wrote only the two lists of siblings. Few queries need a socket, so damage here refuses no file. */
static int parse_topology(Recording *recording, Bytes *in) {
  Bytes copy = *in;
  for (int list = 0; list < 2; list++) {
    for (uint32_t left = bytes_u32(&copy); left && !copy.failed; left--) counted_text(&copy);
  }
  recording->sockets.count = 0;
  for (Bytes cpus = bytes_take(&copy, recording->facts.cpus_present, 8); cpus.left;) {
    bytes_skip(&cpus, 4); /* core */
    TRY(array_push(&recording->sockets, bytes_u32(&cpus)));
  }
  return SQLITE_OK;
}

static int parse_groups(Recording *recording, Bytes *in) {
  uint32_t count = bytes_u32(in);
  for (uint32_t group = 0; group < count && !in->failed; group++) {
    counted_text(in); /* name */
    uint64_t leader = bytes_u32(in);
    uint64_t members = bytes_u32(in);
    for (uint64_t i = leader; i < MIN(leader + members, recording->events.count); i++) {
      RecordedEvent *event = &recording->events.items[i];
      if (event->group != NO_ID) break;
      event->group = group;
      event->is_leader = i == leader;
    }
  }
  return SQLITE_OK;
}

static int parse_directory_format(Recording *recording, Bytes *in) {
  recording->has_part_files = bytes_u64(in) != 0;
  return SQLITE_OK;
}

static int parse_clock(Recording *recording, Bytes *in) {
  bytes_skip(in, 8); /* version, clockid */
  recording->facts.wall_clock_ns = bytes_u64(in);
  recording->facts.sample_clock_ns = bytes_u64(in);
  return SQLITE_OK;
}

static void take_capabilities(Recording *recording, Bytes *in) {
  for (uint32_t left = bytes_u32(in); left && !in->failed; left--) {
    Bytes name = counted_text(in), value = counted_text(in);
    if (strcmp(bytes_string(&name), "branches") != 0) continue;
    uint32_t depth = (uint32_t)strtoul(bytes_string(&value), NULL, 10);
    recording->facts.branch_depth = MAX(recording->facts.branch_depth, depth);
  }
}

/* This and the next function read a copy of the cursor, so that damage does not refuse the file. They only serve
 * advice. */
static int parse_cpu_capabilities(Recording *recording, Bytes *in) {
  Bytes copy = *in;
  take_capabilities(recording, &copy);
  return SQLITE_OK;
}

/* A hybrid CPU has a PMU for each kind of core. */
static int parse_pmu_capabilities(Recording *recording, Bytes *in) {
  Bytes copy = *in;
  for (uint32_t left = bytes_u32(&copy); left && !copy.failed; left--) {
    take_capabilities(recording, &copy);
    counted_text(&copy); /* name */
  }
  return SQLITE_OK;
}

/* simpleperf names its events in lines of "name,type,config", in the events' order. */
static int parse_simpleperf_events(Recording *recording, const char *lines) {
  for (uint32_t i = 0; i < recording->events.count && *lines; i++) {
    RecordedEvent *event = &recording->events.items[i];
    if (!event->name) TRY(strings_intern(recording->strings, lines, strcspn(lines, ",\n"), &event->name));
    lines += strcspn(lines, "\n");
    lines += *lines == '\n';
  }
  return SQLITE_OK;
}

static int parse_simpleperf_info(Recording *recording, Bytes *in) {
  while (in->left && *in->at) {
    const char *key = bytes_string(in);
    const char *value = bytes_string(in);
    if (!strcmp(key, "event_type_info")) TRY(parse_simpleperf_events(recording, value));
  }
  return SQLITE_OK;
}

static int parse_simpleperf_files(Recording *recording, Bytes *in) {
  return embedded_parse(&recording->embedded, in, false, recording->strings);
}

static int parse_simpleperf_protobuf_files(Recording *recording, Bytes *in) {
  return embedded_parse(&recording->embedded, in, true, recording->strings);
}

static int parse_hiperf_stacks(Recording *recording, Bytes *in) {
  return stack_table_parse(&recording->stack_table, in);
}

static int parse_old_hiperf_stacks(Recording *recording, Bytes *in) {
  Bytes after_text = *in;
  bool is_text = !counted_text(&after_text).failed && !after_text.left;
  return is_text ? SQLITE_OK : parse_hiperf_stacks(recording, in);
}

/* A feature is either parsed by a function or is one string, which goes to a field of HeaderFacts. */
static const struct {
  const char *name;
  FeatureParser *parse;
  size_t text_field;
} features[FEATURE_BITS] = {
    [FEATURE_TRACING_DATA] = {"TRACING_DATA", parse_tracing_data},
    [FEATURE_BUILD_ID] = {"BUILD_ID", parse_build_ids},
    [FEATURE_HOSTNAME] = {"HOSTNAME", .text_field = offsetof(HeaderFacts, hostname)},
    [FEATURE_OSRELEASE] = {"OSRELEASE", .text_field = offsetof(HeaderFacts, release)},
    [FEATURE_VERSION] = {"VERSION", .text_field = offsetof(HeaderFacts, perf_version)},
    [FEATURE_ARCH] = {"ARCH", .text_field = offsetof(HeaderFacts, arch)},
    [FEATURE_NRCPUS] = {"NRCPUS", parse_cpu_count},
    [FEATURE_CPUDESC] = {"CPUDESC", .text_field = offsetof(HeaderFacts, cpu_model)},
    [FEATURE_CPUID] = {"CPUID", .text_field = offsetof(HeaderFacts, cpu_id)},
    [FEATURE_TOTAL_MEM] = {"TOTAL_MEM", parse_memory},
    [FEATURE_CMDLINE] = {"CMDLINE", parse_command_line},
    [FEATURE_EVENT_DESC] = {"EVENT_DESC", parse_event_names},
    [FEATURE_CPU_TOPOLOGY] = {"CPU_TOPOLOGY", parse_topology},
    [FEATURE_GROUP_DESC] = {"GROUP_DESC", parse_groups},
    [FEATURE_DIR_FORMAT] = {"DIR_FORMAT", parse_directory_format},
    [FEATURE_CPU_PMU_CAPS] = {"CPU_PMU_CAPS", parse_cpu_capabilities},
    [FEATURE_PMU_CAPS] = {"PMU_CAPS", parse_pmu_capabilities},
    [FEATURE_CLOCK_DATA] = {"CLOCK_DATA", parse_clock},
    [FEATURE_SIMPLEPERF_META_INFO] = {"META_INFO", parse_simpleperf_info},
    [FEATURE_SIMPLEPERF_FILE] = {"FILE", parse_simpleperf_files},
    [FEATURE_SIMPLEPERF_FILE2] = {"FILE2", parse_simpleperf_protobuf_files},
    [FEATURE_HIPERF_SYMBOLS] = {"HIPERF_FILES_SYMBOL", hiperf_symbols_parse},
    [FEATURE_HIPERF_OLD_STACKS] = {"HIPERF_FILES_UNISTACK_TABLE", parse_old_hiperf_stacks},
    [FEATURE_HIPERF_STACKS] = {"HIPERF_FILES_UNISTACK_TABLE", parse_hiperf_stacks},
};

bool feature_is_used(uint64_t bit) { return bit < FEATURE_BITS && features[bit].name; }

int feature_parse(Recording *recording, uint64_t bit, Bytes content, Job *job) {
  if (!feature_is_used(bit) || !content.left) return SQLITE_OK;
  if (features[bit].parse) {
    TRY(features[bit].parse(recording, &content));
  } else {
    const char **field = (const char **)((char *)&recording->facts + features[bit].text_field);
    TRY(text_intern(recording, counted_text(&content), field));
  }
  if (!content.failed) return SQLITE_OK;
  return recording_damaged(recording, job, 0, "is damaged: its %s section ends too early", features[bit].name);
}
