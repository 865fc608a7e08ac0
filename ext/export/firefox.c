/* The Firefox Profiler's format. */
#include "ext/export/export.h"

int firefox_write(Profile *profile, const Selection *selection, Buffer *out, Job *job) {
  (void)profile, (void)selection, (void)out;
  return job_fail(job, "the format 'firefox' is not written yet");
}
