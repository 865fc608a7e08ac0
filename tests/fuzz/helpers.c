/* The helpers that the fuzz targets share. */
#include <fcntl.h>
#include <unistd.h>

#include "tests/fuzz/targets.h"
#include "vtab/base/file.h"

#define SEPARATOR "\n----\n"

void replace_file(const char *path, Bytes content) {
  int fd = open(path, O_WRONLY | O_CREAT, 0600);
  require(fd >= 0 && file_write(fd, content.at, content.left) && !ftruncate(fd, (off_t)content.left),
          "the input is written");
  file_close(&fd);
}

Bytes take_part(Bytes *input) {
  const uint8_t *end = input->left ? memmem(input->at, input->left, SEPARATOR, strlen(SEPARATOR)) : NULL;
  Bytes part = bytes_take(input, end ? (size_t)(end - input->at) : input->left, 1);
  if (end) bytes_skip(input, strlen(SEPARATOR));
  return part;
}

char *copy_as_text(Bytes bytes) {
  char *text = strndup(bytes.left ? (const char *)bytes.at : "", bytes.left);
  require(text, "there is memory");
  return text;
}
