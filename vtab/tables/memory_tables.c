/* perf_memory, the samples that tell of an access to memory, and perf_cache_line, their sums by cache line. */
#include "vtab/analysis/memory/accesses.h"
#include "vtab/analysis/memory/cache_lines.h"
#include "vtab/analysis/memory/data_source.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

static uint32_t to_sample(const At *at) { return *(const uint32_t *)at_item(at); }
static uint32_t to_thread(const At *at) { return sample_context(model_at(at), to_sample(at))->utid; }
static uint32_t to_event(const At *at) { return sample_event(model_at(at), to_sample(at)); }
static uint32_t to_callsite(const At *at) { return sample_callsite(model_at(at), to_sample(at)); }

static Cell get_address(const At *at) {
  const uint64_t *address = sample_data_address(model_at(at), at->row);
  return address ? cell_integer((int64_t)*address) : cell_null();
}

static Cell get_cache_line(const At *at) {
  const uint64_t *address = sample_data_address(model_at(at), at->row);
  return address ? cell_integer((int64_t)cache_line_of(*address)) : cell_null();
}

static Cell get_field_unless_0(const At *at) {
  return sample_field_or_0(model_at(at), at->row, at->column->parameter) ? get_sample_field(at) : cell_null();
}

static Cell get_data_mapping(const At *at) { return cell_text(sample_data_mapping(model_at(at), at->row)); }
static Cell get_data_symbol(const At *at) { return cell_text(data_symbol_of(&profile_at(at)->data_symbols, at->row)); }

static uint64_t source_at(const At *at) { return sample_field_or_0(model_at(at), at->row, FIELD_DATA_SOURCE); }
static Cell get_op(const At *at) { return cell_text(source_op_name(source_at(at))); }
static Cell get_hit(const At *at) { return cell_optional(source_is_hit(source_at(at))); }
static Cell get_snoop(const At *at) { return cell_text(source_snoop(source_at(at))); }
static Cell get_tlb(const At *at) { return cell_text(source_tlb(source_at(at))); }
static Cell get_locked(const At *at) { return cell_optional(source_is_locked(source_at(at))); }
static Cell get_remote(const At *at) { return cell_optional(source_is_remote(source_at(at))); }
static Cell get_blocked(const At *at) { return cell_text(source_blocked(source_at(at))); }

static Cell get_level(const At *at) {
  at->rows->scratch.count = 0;
  int rc = source_append_level(source_at(at), &at->rows->scratch);
  return rc || at->rows->scratch.count ? cell_scratch(at->rows, rc) : cell_null();
}

static int open_accesses(Rows *rows) {
  IdColumn *samples = rows->state;
  TRY(accesses_list(rows_model(rows), samples, rows->job));
  return rows_use_chunked(rows, samples);
}

static void clear_accesses(void *state) { chunked_free((IdColumn *)state); }

static const Column memory_columns[] = {
    {"sample_id", "INTEGER", get_row_id, .flags = SORTED, .via = to_sample, .rows_per_key = 1},
    {"ts", "INTEGER", get_sample_ts, .flags = SORTED, .via = to_sample},
    {"utid", "INTEGER", get_row_id, .via = to_thread},
    {"cpu", "INTEGER", get_sample_cpu, .flags = COMMON, .via = to_sample},
    {"event", "TEXT", get_event_label, .flags = COMMON, .via = to_event},
    {"event_id", "INTEGER", get_row_id, .flags = COMMON, .via = to_event},
    {"function", "TEXT", get_callsite_function, .needs = STAGE_STACKS, .via = to_callsite},
    {"module", "TEXT", get_callsite_module, .flags = COMMON, .needs = STAGE_USER_STACKS, .via = to_callsite},
    {"addr", "INTEGER", get_address, .via = to_sample},
    {"phys_addr", "INTEGER", get_field_unless_0, FIELD_PHYSICAL_ADDR, .via = to_sample},
    {"cache_line", "INTEGER", get_cache_line, .via = to_sample},
    {"page_size", "INTEGER", get_field_unless_0, FIELD_DATA_PAGE_SIZE, COMMON, .via = to_sample},
    {"data_mapping", "TEXT", get_data_mapping, .flags = COMMON, .via = to_sample},
    {"data_symbol", "TEXT", get_data_symbol, .needs = STAGE_DATA_SYMBOLS, .via = to_sample},
    {"op", "TEXT", get_op, .flags = COMMON, .via = to_sample},
    {"level", "TEXT", get_level, .flags = COMMON, .via = to_sample},
    {"hit", "INTEGER", get_hit, .flags = COMMON, .via = to_sample},
    {"snoop", "TEXT", get_snoop, .flags = COMMON, .via = to_sample},
    {"tlb", "TEXT", get_tlb, .flags = COMMON, .via = to_sample},
    {"locked", "INTEGER", get_locked, .flags = COMMON, .via = to_sample},
    {"remote", "INTEGER", get_remote, .flags = COMMON, .via = to_sample},
    {"blocked", "TEXT", get_blocked, .flags = COMMON, .via = to_sample},
    {"latency", "INTEGER", get_field_unless_0, FIELD_WEIGHT, COMMON, .via = to_sample},
    {"instruction_latency", "INTEGER", get_field_unless_0, FIELD_INSTRUCTION_WEIGHT, COMMON, .via = to_sample},
    {"data_src", "INTEGER", get_sample_field, FIELD_DATA_SOURCE, COMMON, .via = to_sample},
    {0},
};
const Table memory_table = {"perf_memory", memory_columns,   STAGE_SAMPLES, 1000000,
                            open_accesses, sizeof(IdColumn), clear_accesses};

static int open_cache_lines(Rows *rows) {
  const Model *model = rows_model(rows);
  CacheLines *lines = rows->state;
  Selection storage, *selection;
  TRY(rows_selection(rows, 0, &storage, &selection));
  TRY(cache_lines_build(lines, model, selection, rows->job));
  return rows_use_chunked(rows, &lines->list);
}

static void clear_cache_lines(void *state) { cache_lines_free(state); }

static uint32_t to_line(const At *at) { return chunked_at(&((const CacheLines *)at->rows->state)->order, at->row)->id; }
static const CacheLine *line_at(const At *at) { return at_item(at); }

static uint32_t line_to_sample(const At *at) { return ((const CacheLine *)rows_item(at->rows, to_line(at)))->sample; }

static Cell get_pid(const At *at) {
  uint32_t upid = line_at(at)->upid;
  return upid == NO_ID ? cell_null() : cell_integer(model_at(at)->processes.items[upid].pid);
}

static Cell get_latency(const At *at) { return line_at(at)->latency ? cell_weight(line_at(at)->latency) : cell_null(); }
static Cell get_threads(const At *at) {
  return line_at(at)->threads ? cell_integer(line_at(at)->threads) : cell_null();
}
static Cell get_cpus(const At *at) { return line_at(at)->cpus ? cell_integer(line_at(at)->cpus) : cell_null(); }
static Cell get_offsets(const At *at) { return cell_integer(__builtin_popcountll(line_at(at)->offsets)); }

static const Column line_columns[] = {
    {"cache_line", "INTEGER", FIELD(CacheLine, address), .via = to_line},
    {"pid", "INTEGER", get_pid, .flags = COMMON, .via = to_line},
    {"data_mapping", "TEXT", get_data_mapping, .flags = COMMON, .via = line_to_sample},
    {"data_symbol", "TEXT", get_data_symbol, .needs = STAGE_DATA_SYMBOLS, .via = line_to_sample},
    {"loads", "INTEGER", FIELD(CacheLine, loads), COMMON, .via = to_line},
    {"stores", "INTEGER", FIELD(CacheLine, stores), COMMON, .via = to_line},
    {"local_hitm", "INTEGER", FIELD(CacheLine, local_hitm), COMMON, .via = to_line},
    {"remote_hitm", "INTEGER", FIELD(CacheLine, remote_hitm), COMMON, .via = to_line},
    {"peer", "INTEGER", FIELD(CacheLine, peer), COMMON, .via = to_line},
    {"latency", "INTEGER", get_latency, .flags = COMMON, .via = to_line},
    {"threads", "INTEGER", get_threads, .flags = COMMON, .via = to_line},
    {"cpus", "INTEGER", get_cpus, .flags = COMMON, .via = to_line},
    {"offsets", "INTEGER", get_offsets, .flags = COMMON, .via = to_line},
    {0},
};
const Table cache_line_table = {"perf_cache_line", line_columns,       STAGE_SAMPLES,     10000,
                                open_cache_lines,  sizeof(CacheLines), clear_cache_lines, {"selection"}};
