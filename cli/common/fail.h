/* Prints warnings and errors. The formats are SQLite's, so %Q and %w work and %zu does not. */
#pragma once

#define EXIT_ERROR 2

/* Prints "perfsql: " and the message on standard error. */
void warn(const char *format, ...);

/* Prints as warn does, and exits with EXIT_ERROR. */
_Noreturn void fail(const char *format, ...);
