/* The tree of stacks as Perfetto has it, and perf_stack, which spells each callsite out. */
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

static int open_callsites(Rows *rows) { return rows_use_array(rows, &rows_model(rows)->callsites); }

static const Column callsite_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"depth", "INTEGER", FIELD(Callsite, depth), COMMON},
    {"parent_id", "INTEGER", FIELD(Callsite, parent)},
    {"frame_id", "INTEGER", FIELD(Callsite, frame)},
    {0},
};
const Table callsite_table = {"stack_profile_callsite", callsite_columns, STAGE_SAMPLES, 300000, open_callsites};

static const Column stack_columns[] = {
    {"callsite_id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"function", "TEXT", get_callsite_function},
    {"module", "TEXT", get_callsite_module, .flags = COMMON},
    {"user_function", "TEXT", get_callsite_user_function},
    {"stack", "TEXT", get_callsite_stack},
    {"stack_hash", "INTEGER", get_callsite_stack_hash},
    {0},
};
const Table stack_table = {"perf_stack",   stack_columns,        STAGE_STACKS, 300000,
                           open_callsites, sizeof(StackSpeller), clear_speller};

static Cell get_frame_name(const At *at) {
  const Symbols *symbols = &profile_at(at)->symbols;
  return cell_text(symbols->functions.items[symbols->function_of_frame[at->row]].name);
}

static Cell get_symbol_set(const At *at) { return cell_id(profile_at(at)->lines.first_of_frame[at->row]); }

static int open_frames(Rows *rows) { return rows_use_array(rows, &rows_model(rows)->frames); }

static const Column frame_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"name", "TEXT", get_frame_name, .needs = STAGE_SYMBOLS},
    {"mapping", "INTEGER", FIELD(Frame, mapping)},
    {"rel_pc", "INTEGER", FIELD(Frame, rel_pc)},
    {"symbol_set_id", "INTEGER", get_symbol_set, .needs = STAGE_LINES},
    {"deobfuscated_name", "TEXT", get_null},
    {0},
};
const Table frame_table = {"stack_profile_frame", frame_columns, STAGE_SAMPLES, 30000, open_frames};

static const Binary *mapping_binary(const At *at) {
  return &model_at(at)->binaries.items[model_at(at)->mappings.items[at->row].binary];
}

static Cell get_mapping_name(const At *at) { return cell_text(mapping_binary(at)->printable_path); }

static Cell get_mapping_build_id(const At *at) {
  const char *build_id = mapping_binary(at)->build_id;
  return cell_text(build_id ? build_id : "");
}

static int open_mappings(Rows *rows) { return rows_use_array(rows, &rows_model(rows)->mappings); }

static const Column mapping_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"build_id", "TEXT", get_mapping_build_id},
    {"exact_offset", "INTEGER", FIELD(Mapping, offset)},
    {"start_offset", "INTEGER", get_constant, 0, COMMON},
    {"start", "INTEGER", FIELD(Mapping, start)},
    {"end", "INTEGER", FIELD(Mapping, end)},
    {"load_bias", "INTEGER", get_constant, 0, COMMON},
    {"name", "TEXT", get_mapping_name},
    {0},
};
const Table mapping_table = {"stack_profile_mapping", mapping_columns, STAGE_SAMPLES, 300, open_mappings};

static int open_symbols(Rows *rows) { return rows_use_array(rows, &rows_profile(rows)->lines.list); }

static const Column symbol_columns[] = {
    {"id", "INTEGER", get_row_id, .flags = ROW_ID},
    {"symbol_set_id", "INTEGER", FIELD(SourceLine, set), SORTED, .rows_per_key = 2},
    {"name", "TEXT", FIELD(SourceLine, name)},
    {"source_file", "TEXT", FIELD(SourceLine, file)},
    {"line_number", "INTEGER", FIELD(SourceLine, line)},
    {"inlined", "INTEGER", FIELD(SourceLine, inlined), COMMON},
    {0},
};
const Table symbol_table = {"stack_profile_symbol", symbol_columns, STAGE_LINES, 30000, open_symbols};
