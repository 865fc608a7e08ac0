/* Files by build id from the servers in DEBUGINFOD_URLS. libdebuginfod is loaded only when it is asked for, since it
 * brings an HTTP and TLS stack into the host. */
#pragma once

#include "vtab/base/job.h"

typedef enum { FETCH_CODE, FETCH_DEBUG_FILE } Fetch;

/* Sets *path, which the caller frees, to the file in libdebuginfod's cache; NULL if no server has it. */
int debuginfod_fetch(const char *build_id, Fetch what, char **path, Job *job);
