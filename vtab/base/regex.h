/* Regular expressions by PCRE2, which is loaded on first use. A search takes bounded time and memory. */
#pragma once

#include "vtab/base/array.h"
#include "vtab/base/job.h"

typedef struct Regex Regex;

/* Offsets in the subject. */
typedef struct {
  size_t start, end;
} Extent;

typedef struct {
  bool is_found;
  Extent whole, group; /* the first group, which is empty if there is none or it took no part */
} RegexMatch;

/* The caller frees *out, even after a failure. */
int regex_compile(const char *pattern, size_t size, bool ignores_case, Regex **out, Job *job);
void regex_free(void *pointer);

bool regex_ignores_case(const Regex *regex);
uint32_t regex_group_count(const Regex *regex);

/* Sets the text to search. *subject is the regex's own copy, which is valid UTF-8. */
int regex_set_subject(Regex *regex, const char *text, size_t size, const Buffer **subject);

/* Finds the first match at or after `offset`, which must be the start of a character. All searches of one subject share
 * one limit on their work. */
int regex_find(Regex *regex, size_t offset, RegexMatch *match, Job *job);
