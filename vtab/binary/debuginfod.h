/* Fetches files by build id from the servers in DEBUGINFOD_URLS. libdebuginfod is loaded only on request, since it
 * brings an HTTP and TLS stack into the host process. */
#pragma once

#include "vtab/binary/sources.h"

/* What one profile has learnt of the servers. Zero-initialise. */
typedef struct Debuginfod {
  bool is_given_up;
  Problem failure; /* of the last download that failed */
} Debuginfod;

typedef enum { FETCH_CODE, FETCH_DEBUG_FILE } Fetch;

/* Sets *path, which the caller frees, to the file in libdebuginfod's cache, or to NULL. *is_absent then says whether
 * the servers answered that they lack it. Any other failure is noted. */
int debuginfod_fetch(const SymbolSources *sources, const char *build_id, Fetch what, char **path, bool *is_absent);
