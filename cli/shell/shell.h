/* Runs the user's SQL, a script or the prompt in the sqlite3 shell, with the profiles attached. */
#pragma once

int shell_run(int argc, char **argv);
