/* Turns the call chains of OpenHarmony's hiperf into those that the kernel writes. */
#pragma once

#include "vtab/import/perf/anomalies.h"
#include "vtab/import/perf/format/sample.h"

/* The sample's new chain lies in `chain`, and is valid until the next call. */
int hiperf_restore_chain(const Recording *recording, Sample *sample, Buffer *chain, Anomalies *anomalies);
