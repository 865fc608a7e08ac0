#include "vtab/analysis/report_keys.h"

#include "vtab/base/value.h"

#define SPACES " \t\r\n"

enum { LONGEST_QUOTE = 60 };

static const char *const key_names[REPORT_KEY_COUNT] = {
    "event",    "event_id", "ts",     "file_id",     "socket", "cpu",    "cpu_mode",         "pid",
    "tid",      "upid",     "utid",   "process",     "comm",   "cgroup", "cgroup_namespace", "module",
    "function", "file",     "symbol", "source_file", "line"};

/* The names that perf report --sort and other tables use, for a hint in the error message. */
static const struct {
  const char *name, *ours;
} other_names[] = {
    {"dso", "module"}, {"sym", "symbol"}, {"srcline", "line"}, {"srcfile", "source_file"},        {"time", "ts/100ms"},
    {"tgid", "pid"},   {"thread", "tid"}, {"command", "comm"}, {"cgroup_id", "cgroup_namespace"},
};

static const struct {
  const char *name;
  int64_t ns;
} units[] = {{"ns", 1}, {"us", 1000}, {"ms", 1000000}, {"s", 1000000000}};

typedef struct {
  const char *at, *end;
} Word;

static Word trimmed(const char *at, const char *end) {
  while (at < end && strchr(SPACES, *at)) at++;
  while (at < end && strchr(SPACES, end[-1])) end--;
  return (Word){at, end};
}

static int word_size(Word word) { return (int)(word.end - word.at); }

static bool word_is(Word word, const char *text) {
  return strlen(text) == (size_t)word_size(word) && !sqlite3_strnicmp(word.at, text, word_size(word));
}

/* Gives how many bytes of the word a message quotes. The cut never splits a character. */
static int quoted_size(Word word) {
  int size = MIN(word_size(word), LONGEST_QUOTE);
  while (size && size < word_size(word) && ((uint8_t)word.at[size] & 0xc0) == 0x80) size--;
  return size;
}

static int refuse_unknown(Word name, Job *job) {
  for (size_t i = 0; i < COUNT_OF(other_names); i++) {
    if (word_is(name, other_names[i].name))
      return job_fail(job, "perf_report_by has no key '%s'; write '%s'", other_names[i].name, other_names[i].ours);
  }
  sqlite3_str *list = sqlite3_str_new(NULL);
  for (int key = 0; key < REPORT_KEY_COUNT; key++) sqlite3_str_appendf(list, "%s%s", key ? ", " : "", key_names[key]);
  char *names = sqlite3_str_finish(list);
  int rc = names ? job_fail(job, "perf_report_by has no key '%.*s'; list some of these, with commas between them: %s",
                            quoted_size(name), name.at, names)
                 : SQLITE_NOMEM;
  sqlite3_free(names);
  return rc;
}

/* Parses a width such as "100ms". Gives 0 unless it is a whole number with a unit, and fits in 64 bits. */
static int64_t bucket_ns(Word width) {
  int64_t number = 0;
  for (; width.at < width.end && *width.at >= '0' && *width.at <= '9'; width.at++) {
    if (__builtin_mul_overflow(number, 10, &number) || __builtin_add_overflow(number, *width.at - '0', &number))
      return 0;
  }
  for (size_t i = 0; i < COUNT_OF(units); i++) {
    if (word_is(trimmed(width.at, width.end), units[i].name))
      return __builtin_mul_overflow(number, units[i].ns, &number) ? 0 : number;
  }
  return 0;
}

static int add_key(ReportKeys *keys, Word item, Job *job) {
  const char *slash = memchr(item.at, '/', (size_t)word_size(item));
  Word name = trimmed(item.at, slash ? slash : item.end);
  ReportKey key = 0;
  while (key < REPORT_KEY_COUNT && !word_is(name, key_names[key])) key++;
  if (key == REPORT_KEY_COUNT) return refuse_unknown(name, job);
  if (slash && key != KEY_TS)
    return job_fail(job, "perf_report_by makes buckets only of ts; write '%s' without '/'", key_names[key]);
  if (key == KEY_TS) {
    int64_t ns = slash ? bucket_ns(trimmed(slash + 1, item.end)) : 1;
    if (!ns) {
      return job_fail(job,
                      "perf_report_by cannot make buckets of '%.*s'; write a whole number and ns, us, ms or s, as in "
                      "'ts/100ms', for a time above 0 and below 292 years",
                      quoted_size(item), item.at);
    }
    if (keys_have(*keys, KEY_TS) && keys->bucket_ns != ns)
      return job_fail(job, "perf_report_by got two sizes of bucket; name ts once");
    keys->bucket_ns = ns;
  }
  keys->set |= 1U << key;
  return SQLITE_OK;
}

int report_keys_parse(sqlite3_value *list, ReportKeys *keys, Job *job) {
  *keys = (ReportKeys){0};
  if (sqlite3_value_type(list) != SQLITE_TEXT) {
    return job_fail(job, "perf_report_by takes its keys first, as text such as 'comm,function', but got %s",
                    value_for_message(list));
  }
  const char *text = (const char *)sqlite3_value_text(list);
  if (!text) return SQLITE_NOMEM;
  for (bool has_more = true; has_more;) {
    const char *end = text + strcspn(text, ",");
    Word item = trimmed(text, end);
    if (!word_size(item)) return job_fail(job, "perf_report_by got an empty key; write a list such as 'comm,function'");
    TRY(add_key(keys, item, job));
    has_more = *end;
    text = end + 1;
  }
  if (keys_have(*keys, KEY_SYMBOL)) keys->set |= 1U << KEY_FUNCTION | 1U << KEY_MODULE | 1U << KEY_FILE;
  if (keys_have(*keys, KEY_LINE)) keys->set |= 1U << KEY_SOURCE_FILE;
  return SQLITE_OK;
}
