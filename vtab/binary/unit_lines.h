/* Finds the lines and inlined functions of addresses within one compilation unit of DWARF. Only source_lines.c, which
 * decides what each unit is asked, includes this. */
#pragma once

#include "vtab/base/sort.h"
#include "vtab/binary/line_program.h"
#include "vtab/binary/live_code.h"
#include "vtab/binary/split_search.h"

/* A function, or an inlined call of one, that holds an address. */
typedef struct {
  SourceLine function; /* with the file and line of the call */
  uint32_t caller;     /* NO_SCOPE unless it is inlined */
} Scope;

/* A unit that is the first to hold some addresses. */
typedef struct {
  Dwarf_Off offset;
  uint8_t type;
  uint32_t first_id; /* of its lines, once they are collected */
  SourceLines found; /* until then, `first_source` holds indexes into this list */
} Unit;

/* What the threads share. */
typedef struct {
  const SymbolSources *sources;
  const DwarfFile *file;
  const Keyed *addresses;
  uint32_t count;
  SourceLines *found;
  uint32_t *first_source;
  Bytes line_tables;
  LiveCode live;
  ARRAY(Unit) units;
  uint32_t *unit_of; /* for each address, the unit that it is assigned to, or NO_ID */
  bool has_overlaps, has_split_units;
  struct Finder *finders;
  uint32_t finder_count;
} LineSearch;

/* What one thread works with. */
typedef struct Finder {
  LineSearch *search;
  Job *job;
  DwarfHandle handle; /* empty for the first finder, which uses the file's own handle */
  Dwarf *dwarf;
  uint32_t *scope_of; /* for each address, the innermost scope found so far */
  SplitSearch split;
  Buffer text;
  bool is_damaged;
  ARRAY(const char *) scoped_names;
  Map scoped_name_by_die;

  /* Of the current unit. */
  uint32_t unit_id; /* NO_ID while later units are tried */
  SourceLines *found;
  Dwarf_Die unit, root; /* if the unit is split, its skeleton and its real root */
  bool is_injected;
  LineRows rows;
  Dwarf_Files *files;
  IdArray claimed; /* the indexes of the addresses that this unit answers for */
  ARRAY(Scope) scopes;
  ARRAY(const char *) paths;
  Map path_by_name;
} Finder;

/* Calls `visit` with the index of each address that lies in finder->unit, whose DW_UT_ type is `type`. */
int unit_visit_addresses(Finder *finder, uint8_t type, int (*visit)(Finder *, uint32_t index));

/* Appends to finder->found the lines of the addresses that finder->unit is to answer for. */
int unit_find_lines(Finder *finder, uint8_t type);
