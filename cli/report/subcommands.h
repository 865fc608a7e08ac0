/* The subcommands that are queries: report, callers, diff and the rest. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool subcommand_exists(const char *name);

/* Gives the name of the subcommand with this index, or NULL after the last one. */
const char *subcommand_name(size_t index);

/* argv[0] is the first word after the name. Returns the exit status, and ends the command on an error. */
int subcommand_run(const char *name, int argc, char **argv);
