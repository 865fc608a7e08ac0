#include "vtab/binary/split_ranges.h"

#include <dwarf.h>

#include "vtab/binary/dwarf_bytes.h"

/* No list entry ends at offset 1, so that stands for the end of a DIE's only range. */
enum { DAMAGED = -1, NO_MORE = 0, AFTER_ONLY_RANGE = 1 };

static Bytes value_of(const SplitRanges *unit, const Dwarf_Attribute *attribute) {
  return bytes_from(unit->dies, (uintptr_t)attribute->valp - (uintptr_t)unit->dies.at);
}

/* A bad index sets `failed` in `in`, the cursor from which the index was read. */
static Dwarf_Addr address_at(const SplitRanges *unit, uint64_t index, Bytes *in) {
  Bytes addresses = unit->addresses;
  Dwarf_Addr address = bytes_word_at(&addresses, index, unit->address_size);
  in->failed |= addresses.failed;
  return address;
}

static Dwarf_Addr take_indexed(const SplitRanges *unit, Bytes *in) { return address_at(unit, bytes_uleb(in), in); }

static bool read_address(const SplitRanges *unit, const Dwarf_Attribute *attribute, Dwarf_Addr *address) {
  Bytes in = value_of(unit, attribute);
  switch (attribute->form) {
    case DW_FORM_addrx:
    case DW_FORM_GNU_addr_index:
      *address = take_indexed(unit, &in);
      break;
    case DW_FORM_addrx1:
      *address = address_at(unit, bytes_u8(&in), &in);
      break;
    case DW_FORM_addrx2:
      *address = address_at(unit, bytes_u16(&in), &in);
      break;
    case DW_FORM_addrx4:
      *address = address_at(unit, bytes_u32(&in), &in);
      break;
    default:
      return false;
  }
  return !in.failed;
}

static bool read_only_range(const SplitRanges *unit, Dwarf_Attribute *low, Dwarf_Attribute *high, Dwarf_Addr *start,
                            Dwarf_Addr *end) {
  Dwarf_Word size;
  if (!read_address(unit, low, start)) return false;
  if (read_address(unit, high, end)) return true;
  if (high->form == DW_FORM_addrx || high->form == DW_FORM_GNU_addr_index || dwarf_formudata(high, &size)) return false;
  *end = *start + size;
  return true;
}

static Bytes find_list(const SplitRanges *unit, Dwarf_Die *die, const Dwarf_Attribute *ranges) {
  Bytes value = value_of(unit, ranges), lists = unit->lists;
  uint8_t offset_size = 4;
  dwarf_diecu(die, &(Dwarf_Die){0}, NULL, &offset_size);
  uint64_t offset;
  if (ranges->form == DW_FORM_rnglistx) {
    bytes_skip(&lists, offset_size == 8 ? 20 : 12); /* the header, which a table of offsets follows */
    offset = bytes_word_at(&lists, bytes_uleb(&value), offset_size);
  } else {
    offset = bytes_word(&value, offset_size);
  }
  return bytes_from(lists, value.failed || lists.failed ? UINT64_MAX : offset);
}

/* False at the end of the list. */
static bool take_old_range(const SplitRanges *unit, Bytes *in, Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end) {
  for (;;) {
    uint64_t first = bytes_word(in, unit->address_size), second = bytes_word(in, unit->address_size);
    *start = *base + first;
    *end = *base + second;
    if (first != (unit->address_size == 8 ? UINT64_MAX : UINT32_MAX)) return first || second;
    *base = second;
  }
}

static bool take_range(const SplitRanges *unit, Bytes *in, Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end) {
  uint8_t kind;
  while ((kind = bytes_u8(in)) == DW_RLE_base_addressx) *base = take_indexed(unit, in);
  if (kind == DW_RLE_offset_pair) {
    *start = *base + bytes_uleb(in);
    *end = *base + bytes_uleb(in);
  } else if (kind == DW_RLE_startx_length || kind == DW_RLE_startx_endx) {
    *start = take_indexed(unit, in);
    *end = kind == DW_RLE_startx_endx ? take_indexed(unit, in) : *start + bytes_uleb(in);
  } else {
    in->failed |= kind != DW_RLE_end_of_list; /* the other kinds need relocations, which a .dwo file never has */
    return false;
  }
  return true;
}

ptrdiff_t split_ranges(const SplitRanges *unit, Dwarf_Die *die, ptrdiff_t offset, Dwarf_Addr *base, Dwarf_Addr *start,
                       Dwarf_Addr *end) {
  if (offset == AFTER_ONLY_RANGE) return NO_MORE;
  Bytes in = bytes_from(unit->lists, (uint64_t)offset);
  if (!offset) {
    Dwarf_Attribute low, high, ranges;
    if (dwarf_attr(die, DW_AT_low_pc, &low) && dwarf_attr(die, DW_AT_high_pc, &high))
      return read_only_range(unit, &low, &high, start, end) ? AFTER_ONLY_RANGE : DAMAGED;
    if (!dwarf_attr(die, DW_AT_ranges, &ranges)) return NO_MORE;
    in = find_list(unit, die, &ranges);
    *base = unit->base;
  }
  bool has_range = (unit->version < 5 ? take_old_range : take_range)(unit, &in, base, start, end);
  return in.failed ? DAMAGED : has_range ? in.at - unit->lists.at : NO_MORE;
}
