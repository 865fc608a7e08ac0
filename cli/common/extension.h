#pragma once

/* The path of perfsql.so: PERFSQL_EXTENSION, or the one that was built or installed with this command. */
const char *extension_path(void);
