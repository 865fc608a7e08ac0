#include "vtab/binary/scoped_name.h"

#include <dwarf.h>

enum { MAX_REFERENCES = 16 };

Dwarf_Die declaration_of(Dwarf_Die die) {
  Dwarf_Attribute link;
  Dwarf_Die next;
  for (int i = 0; i < MAX_REFERENCES; i++, die = next) {
    bool has_link = dwarf_attr(&die, DW_AT_abstract_origin, &link) || dwarf_attr(&die, DW_AT_specification, &link);
    if (!has_link || !dwarf_formref_die(&link, &next)) break;
  }
  return die;
}

/* Moves to the child that is or holds the DIE at `target`, and says whether that is a scope around it. */
static bool step_towards(Dwarf_Die *die, Dwarf_Off target) {
  if (dwarf_child(die, die)) return false;
  for (Dwarf_Die next; !dwarf_siblingof(die, &next) && dwarf_dieoffset(&next) <= target;) *die = next;
  return dwarf_dieoffset(die) < target;
}

static int append_scope(Dwarf_Die *scope, Dwarf_Die *declaration, Buffer *out) {
  const char *name = dwarf_diename(scope);
  int tag = dwarf_tag(scope), line = 0;
  if (name) return buffer_format(out, "%s::", name);
  if (tag == DW_TAG_namespace) return buffer_format(out, "(anonymous namespace)::");
  if (tag == DW_TAG_lexical_block) return SQLITE_OK;
  /* Nothing but its place tells one lambda from another. */
  if (dwarf_decl_line(scope, &line) && dwarf_decl_line(declaration, &line))
    return buffer_format(out, "{lambda@%" PRIx64 "}::", (uint64_t)dwarf_cuoffset(scope));
  return buffer_format(out, "{lambda:%d}::", line);
}

int scoped_name(Dwarf_Die *declaration, Buffer *out) {
  Dwarf_Die scope;
  out->count = 0;
  for (bool has_unit = dwarf_diecu(declaration, &scope, NULL, NULL);
       has_unit && step_towards(&scope, dwarf_dieoffset(declaration));)
    TRY(append_scope(&scope, declaration, out));
  TRY(buffer_format(out, "%s", dwarf_diename(declaration)));
  return array_push(out, '\0');
}
