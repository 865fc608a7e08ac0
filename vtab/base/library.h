/* Optional shared libraries. Each is loaded when it is first needed, so that perfsql works without it. */
#pragma once

#include <dlfcn.h>

/* The file that the user named in an environment variable, or `usual` if the variable is unset or empty. */
const char *library_file(const char *variable, const char *usual);

/* NULL if the library cannot be loaded. Once loaded it stays in memory, so its functions outlast the handle. */
void *library_open(const char *file);

/* `library` may be NULL. */
void library_close(void *library);

/* Sets a pointer to the library's function of that name, and tells whether there is one. */
#define IMPORT_FUNCTION(library, pointer, name) ((pointer) = (__typeof__(pointer))dlsym(library, name))
