#include "vtab/base/progress.h"

#include <time.h>
#include <unistd.h>

#include "vtab/base/file.h"

enum { PAUSE_MS = 100, LINE_WIDTH = 44 };

static void replace_line(const char *text) {
  char line[LINE_WIDTH + 3];
  sqlite3_snprintf(sizeof line, line, "\r%-*s\r", LINE_WIDTH, text);
  file_write(STDERR_FILENO, line, strlen(line));
}

void progress_show(Progress *progress, const char *activity, uint64_t done, uint64_t total) {
  struct timespec now;
  if (!progress || !progress->is_wanted || clock_gettime(CLOCK_MONOTONIC, &now)) return;
  int64_t now_ms = now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
  if (now_ms < progress->next_ms) return;
  if (progress->next_ms) {
    char text[LINE_WIDTH];
    replace_line(sqlite3_snprintf(sizeof text, text, "perfsql: %s, %.0f%s", activity,
                                  total ? 100.0 * (double)done / (double)total : (double)done / 1e6,
                                  total ? "%" : " MB"));
    progress->is_shown = true;
  }
  progress->next_ms = now_ms + PAUSE_MS;
}

void progress_end(Progress *progress) {
  if (progress->is_shown) replace_line("");
  progress->is_shown = false;
}
