/* Finds the extension that the command loads. */
#pragma once

/* Gives the path in PERFSQL_EXTENSION, or else that of the perfsql.so that was built or installed with this command. */
const char *extension_path(void);
