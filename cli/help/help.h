/* perfsql help. */
#pragma once

/* Prints the help on the topic argv[0], or the overview if there is none, and returns the exit status. */
int help_run(int argc, char **argv);
