#include "cli/report/output_file.h"

#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/fail.h"
#include "cli/common/text.h"
#include "cli/report/query.h"

static bool names_standard_output(const char *path) {
  return text_equals(path, "-") || text_equals(path, "/dev/stdout");
}

static bool is_same_file(const char *path, const char *other_path) {
  struct stat file, other;
  return stat(path, &file) == 0 && stat(other_path, &other) == 0 && file.st_dev == other.st_dev &&
         file.st_ino == other.st_ino;
}

/* A profile may be a directory of files. */
static bool is_part_of(const char *path, const char *profile) {
  return is_same_file(path, profile) ||
         (access(path, F_OK) == 0 && is_same_file(dirname(text_format("%s", path)), profile));
}

/* With --merge, the input has a pattern on each line. */
static bool is_input(const char *path, const char *input) {
  bool found = is_part_of(path, text_equals(input, "-") ? "/dev/stdin" : input);
  for (char *rest = text_format("%s", input); rest && !found;) {
    const char *pattern = strsep(&rest, "\n");
    glob_t matches;
    found = is_part_of(path, pattern);
    if (glob(pattern, 0, NULL, &matches) != 0) continue;
    for (size_t i = 0; i < matches.gl_pathc; i++) found |= is_part_of(path, matches.gl_pathv[i]);
    globfree(&matches);
  }
  return found;
}

void output_file_check(const Request *request, const char *path, bool is_binary) {
  if (names_standard_output(path)) {
    if (is_binary && isatty(STDOUT_FILENO) && !request->values[OPTION_SQL])
      fail("this format is binary, and standard output is a terminal; name a file with -o FILE");
    return;
  }
  for (int i = 0; i < request->profiles; i++) {
    if (is_input(path, request->paths[i])) fail("'%s' is the profile that is being read; name another file", path);
  }
}

void output_file_check_svg_name(const char *path) {
  static const char *const others[] = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".heic", ".jxl",
                                       ".bmp", ".tif", ".tiff", ".pdf", ".ps",   ".eps",  ".svgz"};
  const char *ending = strrchr(path, '.');
  for (size_t i = 0; ending && i < COUNT_OF(others); i++) {
    if (sqlite3_stricmp(ending, others[i]) == 0) {
      fail("a flame graph is SVG, not %s; name it '%.*s.svg', and open it in a browser", ending + 1,
           (int)(ending - path), path);
    }
  }
}

static bool write_and_close(FILE *file, const void *bytes, size_t size) {
  if (!file) return false;
  bool is_written = fwrite(bytes, 1, size, file) == size;
  return fclose(file) == 0 && is_written;
}

static mode_t mode_of_new_files(void) {
  mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

static bool replace_file(const char *path, mode_t mode, const void *bytes, size_t size) {
  char *draft = text_format("%s/.perfsql-XXXXXX", dirname(text_format("%s", path)));
  int descriptor = mkstemp(draft);
  if (descriptor < 0) return false;
  fchmod(descriptor, mode); /* Some file systems have no modes. */
  if (write_and_close(fdopen(descriptor, "wb"), bytes, size) && rename(draft, path) == 0) return true;
  int cause = errno;
  unlink(draft);
  errno = cause;
  return false;
}

static bool write_file(const char *path, const void *bytes, size_t size) {
  struct stat file;
  (void)signal(SIGXFSZ,
               SIG_IGN); /* With the signal ignored, a limit on file size is an error, so the draft is removed. */
  if (stat(path, &file) != 0) return replace_file(path, mode_of_new_files(), bytes, size);
  if (!S_ISREG(file.st_mode)) return write_and_close(fopen(path, "wb"), bytes, size);
  char target[PATH_MAX];
  return access(path, W_OK) == 0 && realpath(path, target) && replace_file(target, file.st_mode & 0777, bytes, size);
}

void output_file_write(const Request *request, const char *path, const char *sql) {
  bool is_standard_output = names_standard_output(path);
  sqlite3_stmt *statement = query_prepare(request, sql);
  if (request->values[OPTION_SQL]) {
    query_print(is_standard_output ? sql : text_format("SELECT writefile(%Q, (\n%s\n))", path, sql));
  } else {
    const void *bytes = query_step(request, statement) ? sqlite3_column_blob(statement, 0) : NULL;
    if (!bytes) fail("there is nothing to write to '%s'", path);
    size_t size = (size_t)sqlite3_column_bytes(statement, 0);
    if (is_standard_output && isatty(STDOUT_FILENO)) {
      text_print_visible((const char *)sqlite3_column_text(statement, 0), "\n");
    } else if (is_standard_output ? fwrite(bytes, 1, size, stdout) != size : !write_file(path, bytes, size)) {
      fail("cannot write '%s': %s", path, strerror(errno));
    }
    if (!is_standard_output) warn("wrote %s", path);
  }
  sqlite3_finalize(statement);
}
