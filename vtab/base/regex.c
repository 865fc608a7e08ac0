/* This file declares the part of PCRE2's stable interface that it uses, so that the build needs no PCRE2. */
#include "vtab/base/regex.h"

#include "vtab/base/library.h"
#include "vtab/base/thread_stack.h"
#include "vtab/base/utf8.h"

enum {
  PCRE2_AUTO_CALLOUT = 0x4,
  PCRE2_CASELESS = 0x8,
  PCRE2_DOLLAR_ENDONLY = 0x10,
  PCRE2_UTF = 0x80000,
  PCRE2_NEVER_BACKSLASH_C = 0x100000,
  PCRE2_NO_UTF_CHECK = 0x40000000,
  PCRE2_INFO_CAPTURECOUNT = 4,
  PCRE2_ERROR_HEAP_FAILED = 121,
  PCRE2_ERROR_NOMATCH = -1,
  PCRE2_ERROR_CALLOUT = -37,
  PCRE2_ERROR_MATCHLIMIT = -47,
  PCRE2_ERROR_NOMEMORY = -48,
};

/* A step is an item of the pattern that is tried, or a byte that is passed over. */
enum { MOST_STEPS = 50 * 1000 * 1000, MORE_STEPS_PER_BYTE = 100, STEPS_PER_POLL = 4096, MOST_HEAP_KIB = 128 << 10 };

/* The compiler recurses for each group, but a pattern of this size fits on any thread's stack. */
enum { SHORT_PATTERN = 100 };

enum { SHOWN_BYTES = 200 };

/* The start of pcre2_callout_block. */
typedef struct {
  uint32_t version, callout_number, capture_top, capture_last;
  const void *offset_vector, *mark, *subject;
  size_t subject_length, start_match, current_position;
} Callout;

typedef struct {
  void *(*general_context_create)(void *(*allocate)(size_t, void *), void (*release)(void *, void *), void *data);
  void *(*compile_context_create)(void *general);
  void *(*match_context_create)(void *general);
  void *(*match_data_create)(uint32_t pairs, void *general);
  void (*general_context_free)(void *general);
  void (*compile_context_free)(void *context);
  void (*match_context_free)(void *context);
  void (*match_data_free)(void *data);
  void (*code_free)(void *code);
  void *(*compile)(const void *pattern, size_t size, uint32_t options, int *error, size_t *offset, void *context);
  int (*pattern_info)(const void *code, uint32_t what, void *answer);
  int (*set_callout)(void *context, int (*callout)(Callout *, void *), void *data);
  int (*set_heap_limit)(void *context, uint32_t kib); /* since 10.30, whose matcher no longer recurses */
  int (*set_match_limit)(void *context, uint32_t limit);
  int (*match)(const void *code, const void *subject, size_t size, size_t offset, uint32_t options, void *data,
               void *context);
  size_t *(*get_ovector_pointer)(void *data);
  int (*get_error_message)(int error, char *message, size_t size);
} Pcre2;

struct Regex {
  void *library;
  Pcre2 pcre2;
  void *general, *compile_context, *match_context, *match_data, *code;
  bool ignores_case;
  uint32_t group_count;
  Buffer pattern; /* valid UTF-8, and then a NUL */

  Buffer subject;
  size_t position;
  uint64_t steps, next_poll;
  Job *job;
  int poll_rc;
};

static bool import_all(void *library, Pcre2 *pcre2) {
#define IMPORT(name) IMPORT_FUNCTION(library, pcre2->name, "pcre2_" #name "_8")
  return IMPORT(general_context_create) && IMPORT(compile_context_create) && IMPORT(match_context_create) &&
         IMPORT(match_data_create) && IMPORT(general_context_free) && IMPORT(compile_context_free) &&
         IMPORT(match_context_free) && IMPORT(match_data_free) && IMPORT(code_free) && IMPORT(compile) &&
         IMPORT(pattern_info) && IMPORT(set_callout) && IMPORT(set_heap_limit) && IMPORT(set_match_limit) &&
         IMPORT(match) && IMPORT(get_ovector_pointer) && IMPORT(get_error_message);
#undef IMPORT
}

static int load(Regex *regex, Job *job) {
  const char *name = library_file("PERFSQL_PCRE2", "libpcre2-8.so.0");
  regex->library = library_open(name);
  if (regex->library && import_all(regex->library, &regex->pcre2)) return SQLITE_OK;
  return job_fail(job,
                  "regular expressions need PCRE2 10.30 or later, and '%s' is missing or is not that library; install "
                  "libpcre2-8-0, or name a copy in PERFSQL_PCRE2",
                  name);
}

static void *allocate(size_t size, void *unused) {
  (void)unused;
  return sqlite3_malloc64(size);
}

static void release(void *block, void *unused) {
  (void)unused;
  sqlite3_free(block);
}

/* PCRE2's own limit starts afresh at each place in the subject and sees no interrupt, so the work is counted here. */
static int count_step(Callout *callout, void *data) {
  Regex *regex = data;
  size_t position = callout->current_position;
  regex->steps += 1 + (position > regex->position ? position - regex->position : 0);
  regex->position = position;
  if (regex->steps < regex->next_poll) return 0;
  regex->next_poll = regex->steps + STEPS_PER_POLL;
  if (regex->steps > MOST_STEPS + (uint64_t)MORE_STEPS_PER_BYTE * regex->subject.count) return PCRE2_ERROR_MATCHLIMIT;
  regex->poll_rc = job_poll(regex->job);
  return regex->poll_rc ? PCRE2_ERROR_CALLOUT : 0;
}

static int create_contexts(Regex *regex) {
  const Pcre2 *pcre2 = &regex->pcre2;
  regex->general = pcre2->general_context_create(allocate, release, NULL);
  if (!regex->general) return SQLITE_NOMEM;
  regex->compile_context = pcre2->compile_context_create(regex->general);
  regex->match_context = pcre2->match_context_create(regex->general);
  regex->match_data = pcre2->match_data_create(2, regex->general);
  if (!regex->compile_context || !regex->match_context || !regex->match_data) return SQLITE_NOMEM;
  pcre2->set_callout(regex->match_context, count_step, regex);
  pcre2->set_heap_limit(regex->match_context, MOST_HEAP_KIB);
  pcre2->set_match_limit(regex->match_context, UINT32_MAX);
  return SQLITE_OK;
}

typedef struct {
  Regex *regex;
  size_t error_offset;
  int error;
} Compilation;

static int run_compiler(void *context) {
  Compilation *work = context;
  Regex *regex = work->regex;
  uint32_t options = PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | PCRE2_DOLLAR_ENDONLY | PCRE2_AUTO_CALLOUT |
                     (regex->ignores_case ? PCRE2_CASELESS : 0);
  regex->code = regex->pcre2.compile(regex->pattern.items, regex->pattern.count - 1, options, &work->error,
                                     &work->error_offset, regex->compile_context);
  return !regex->code && work->error == PCRE2_ERROR_HEAP_FAILED ? SQLITE_NOMEM : SQLITE_OK;
}

static int fail(const Regex *regex, const char *fault, int error, const char *remedy, Job *job) {
  char reason[256] = "";
  regex->pcre2.get_error_message(error, reason, sizeof reason);
  /* A long pattern is cut between two characters. */
  int shown = (int)MIN(regex->pattern.count - 1, SHOWN_BYTES);
  while ((regex->pattern.items[shown] & 0xc0) == 0x80) shown--;
  return job_fail(job, "the regular expression '%.*s' %s: %s; %s", shown, regex->pattern.items, fault, reason, remedy);
}

int regex_compile(const char *pattern, size_t size, bool ignores_case, Regex **out, Job *job) {
  Regex *regex = *out = items_new_filled(1, sizeof *regex, 0);
  if (!regex) return SQLITE_NOMEM;
  TRY(utf8_append(&regex->pattern, pattern, size));
  TRY(array_push(&regex->pattern, '\0'));
  regex->ignores_case = ignores_case;
  TRY(load(regex, job));
  TRY(create_contexts(regex));
  Compilation work = {regex};
  TRY(size <= SHORT_PATTERN ? run_compiler(&work) : thread_stack_run_with_room(run_compiler, &work));
  if (!regex->code) {
    char fault[48];
    sqlite3_snprintf(sizeof fault, fault, "is wrong at byte %d", (int)work.error_offset);
    return fail(regex, fault, work.error, "correct it, or escape a symbol with a backslash", job);
  }
  regex->pcre2.pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &regex->group_count);
  return SQLITE_OK;
}

void regex_free(void *pointer) {
  Regex *regex = pointer;
  if (!regex) return;
  if (regex->general) {
    regex->pcre2.match_data_free(regex->match_data);
    regex->pcre2.code_free(regex->code);
    regex->pcre2.match_context_free(regex->match_context);
    regex->pcre2.compile_context_free(regex->compile_context);
    regex->pcre2.general_context_free(regex->general);
  }
  library_close(regex->library);
  array_free(&regex->subject);
  array_free(&regex->pattern);
  sqlite3_free(regex);
}

bool regex_ignores_case(const Regex *regex) { return regex->ignores_case; }

uint32_t regex_group_count(const Regex *regex) { return regex->group_count; }

int regex_set_subject(Regex *regex, const char *text, size_t size, const Buffer **subject) {
  *subject = &regex->subject;
  regex->subject.count = 0;
  regex->position = regex->steps = 0;
  regex->next_poll = STEPS_PER_POLL;
  TRY(array_reserve(&regex->subject, size + 1)); /* PCRE2 refuses the NULL of an empty buffer */
  return utf8_append(&regex->subject, text, size);
}

int regex_find(Regex *regex, size_t offset, RegexMatch *match, Job *job) {
  regex->job = job;
  int result = regex->pcre2.match(regex->code, regex->subject.items, regex->subject.count, offset, PCRE2_NO_UTF_CHECK,
                                  regex->match_data, regex->match_context);
  *match = (RegexMatch){result >= 0};
  if (result == PCRE2_ERROR_NOMATCH) return SQLITE_OK;
  if (result == PCRE2_ERROR_NOMEMORY) return SQLITE_NOMEM;
  if (result == PCRE2_ERROR_CALLOUT) return regex->poll_rc;
  if (result < 0) return fail(regex, "is too costly", result, "avoid nested repetition, or anchor it", job);
  const size_t *offsets = regex->pcre2.get_ovector_pointer(regex->match_data);
  if (offsets[0] < offset || offsets[1] < offsets[0])
    return job_fail(job, "a regular expression has \\K in an assertion; move it out");
  match->whole = (Extent){offsets[0], offsets[1]};
  /* The result is 1 if no group matched, and otherwise 2, or 0 if a later group had no room in `offsets`. */
  if (result != 1 && offsets[2] < offsets[3]) match->group = (Extent){offsets[2], offsets[3]};
  return SQLITE_OK;
}
