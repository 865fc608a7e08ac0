#include "vtab/import/protobuf.h"

enum { LONGEST_NUMBER = 10, LAST_FIELD = (1 << 29) - 1 };

uint64_t wire_number(Bytes *in) {
  uint64_t value = 0;
  for (int i = 0; i < LONGEST_NUMBER; i++) {
    uint8_t byte = bytes_u8(in);
    value |= (uint64_t)(byte & 0x7f) << 7 * i;
    if (byte < 0x80) return value;
  }
  in->failed = true;
  return 0;
}

static bool fail(Bytes *in) {
  in->failed = true;
  return false;
}

bool wire_next(Bytes *in, WireField *field) {
  *field = (WireField){0};
  if (in->failed || !in->left) return false;
  uint64_t tag = wire_number(in);
  if (!in->failed) {
    if (!(tag >> 3) || tag >> 3 > LAST_FIELD) return fail(in);
    *field = (WireField){(uint32_t)(tag >> 3), tag & 7, .bytes = *in};
    if (field->type == WIRE_NUMBER) {
      field->value = wire_number(in);
      field->bytes.left -= in->left;
    } else if (field->type == WIRE_BYTES) {
      field->value = wire_number(in);
      if (!in->failed) field->bytes = bytes_take(in, field->value, 1);
    } else if (field->type == WIRE_FIXED_64 || field->type == WIRE_FIXED_32) {
      field->bytes = bytes_take(in, field->type == WIRE_FIXED_64 ? 8 : 4, 1);
    } else {
      return fail(in);
    }
  }
  field->is_cut = in->failed && !in->left;
  return !in->failed;
}

bool wire_read_numbers(Bytes message, uint64_t *values, uint32_t count) {
  memset(values, 0, count * sizeof *values);
  for (WireField field; wire_next(&message, &field);) {
    if (field.number >= count) continue;
    if (field.type != WIRE_NUMBER) return false;
    values[field.number] = field.value;
  }
  return !message.failed;
}

bool wire_list_next(WireList *list, uint64_t *value) {
  for (WireField field; !list->run.left;) {
    if (!wire_next(&list->message, &field)) return false;
    if (field.number != list->number) continue;
    if (field.type != WIRE_NUMBER && field.type != WIRE_BYTES) return fail(&list->message);
    list->run = field.bytes;
  }
  *value = wire_number(&list->run);
  return !list->run.failed || fail(&list->message);
}
