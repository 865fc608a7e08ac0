/* The symbols and build ids that hiperf stores in its recordings. It keeps only the symbols that were hit. */
#pragma once

#include "vtab/import/perf/format/recording.h"

/* Leaves *in failed if it is damaged. */
int hiperf_symbols_parse(Recording *recording, Bytes *in);
