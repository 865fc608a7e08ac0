/* Parses and holds a subcommand's options and operands. The command answers one request and ends, so the code in this
 * folder frees no text. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "cli/common/words.h"
#include "cli/display/display.h"

typedef enum {
  OPTION_INPUT,
  OPTION_SQL,
  OPTION_CSV,
  OPTION_JSON,
  OPTION_LIMIT,
  OPTION_EVENT,
  OPTION_COMM,
  OPTION_PID,
  OPTION_TIME,
  OPTION_UNDER,
  OPTION_OFF_CPU,
  OPTION_WHERE,
  OPTION_BY,
  OPTION_CHILDREN,
  OPTION_MIN_PCT,
  OPTION_DEPTH,
  OPTION_ALL,
  OPTION_CACHE_LINES,
  OPTION_OUTPUT,
  OPTION_REVERSE,
  OPTION_TITLE,
  OPTION_FORMAT,
  OPTION_FAIL_ABOVE,
  OPTION_FLAMEGRAPH,
  OPTION_HELP,
  OPTION_COUNT
} Option;

/* A set of options is a mask of these bits. */
#define OPTION(name) (1U << OPTION_##name)

#define MAX_OPERANDS 2

typedef struct Request Request;

typedef struct {
  const char *name;
  int (*run)(Request *request);
  unsigned options;
  int least_operands, most_operands;
  const char *operands; /* what the operands are, for the message that one is missing */
} Subcommand;

struct Request {
  const Subcommand *subcommand;
  const char *values[OPTION_COUNT]; /* NULL if not given, and empty for a flag */
  const char *operands[MAX_OPERANDS];
  sqlite3_str *profile_options;
  DisplayFormat format;

  /* These are set as profiles are opened. */
  sqlite3 *db;
  const char *paths[2];
  int profiles;
  Words clocks; /* The labels of the events whose periods are nanoseconds, once events have been chosen. */

  const char *closing_note; /* It is printed after the result, and not at all after an error. */
};

/* Whether the word is an option of some subcommand, and its value is the next word. */
bool request_option_takes_value(const char *word);

void request_parse(Request *request, const Subcommand *subcommand, int argc, char **argv);

bool request_has_any(const Request *request, unsigned set);

/* Fails if any of the options was given. The reason follows the option's name in the message. */
void request_refuse(const Request *request, unsigned set, const char *reason);

/* These give an option's value as an SQL number, or NULL if it was not given. */
const char *request_count(const Request *request, Option option);
const char *request_percentage(const Request *request, Option option);

/* Splits a list at its commas. The result ends with NULL. */
char **list_items(const char *list);
