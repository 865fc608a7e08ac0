/* Writes a query's only value to a file, or to standard output if the path is "-". */
#pragma once

#include "cli/report/request.h"

/* Fails if the path is one of the profiles, or is a terminal that would get binary data. */
void output_file_check(const Request *request, const char *path, bool is_binary);

/* A failure leaves an existing file as it was. With --sql, prints a query that writes the file in the shell. */
void output_file_write(const Request *request, const char *path, const char *sql);

/* Fails if the name ends as that of another picture format does, such as .png. */
void output_file_check_svg_name(const char *path);
