/* perfsql record: runs perf record with the flags that the other subcommands need. */
#pragma once

int record_run(int argc, char **argv);
