/* Reads the encodings that DWARF and similar tables use, through a Bytes cursor. */
#pragma once

#include "vtab/base/bytes.h"
#include "vtab/binary/elf_file.h"

/* Empty if there is no data. */
static inline Bytes bytes_of_data(const ElfFile *file, const Elf_Data *data) {
  return data && data->d_buf ? (Bytes){data->d_buf, data->d_size, elf_needs_swap(file)} : (Bytes){(const uint8_t *)""};
}

/* What follows the first `offset` bytes. */
static inline Bytes bytes_from(Bytes in, uint64_t offset) {
  bytes_skip(&in, offset);
  return in;
}

/* An address or an offset, of 4 or 8 bytes. */
static inline uint64_t bytes_word(Bytes *in, size_t size) { return size == 8 ? bytes_u64(in) : bytes_u32(in); }

/* The word at an index in an array of 4-byte or 8-byte words. A bad index sets array->failed. */
static inline uint64_t bytes_word_at(Bytes *array, uint64_t index, size_t size) {
  Bytes in = *array;
  bytes_take(&in, index, size);
  uint64_t word = bytes_word(&in, size);
  array->failed |= in.failed;
  return word;
}

static inline uint64_t bytes_leb128(Bytes *in, bool is_signed) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 70; shift += 7) {
    uint8_t byte = bytes_u8(in);
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (!(byte & 0x80)) return is_signed && byte & 0x40 && shift < 57 ? value | UINT64_MAX << (shift + 7) : value;
  }
  bytes_skip(in, UINT64_MAX);
  return 0;
}

static inline uint64_t bytes_uleb(Bytes *in) { return bytes_leb128(in, false); }

/* Takes a DWARF length and that many bytes. The length's form tells whether offsets within them have 4 or 8 bytes. */
static inline Bytes bytes_dwarf_unit(Bytes *in, size_t *offset_size) {
  uint64_t length = bytes_u32(in);
  *offset_size = length == UINT32_MAX ? 8 : 4;
  return bytes_take(in, length == UINT32_MAX ? bytes_u64(in) : length, 1);
}
