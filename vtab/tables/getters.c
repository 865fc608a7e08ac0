#include "vtab/tables/getters.h"

#include "vtab/base/file.h"
#include "vtab/profile/events.h"
#include "vtab/profile/functions.h"
#include "vtab/profile/stack.h"

Cell get_sample_ts(const At *at) { return cell_optional(at->profile->samples.ts[at->row]); }

Cell get_sample_cpu(const At *at) {
  uint16_t cpu = at->profile->samples.cpu[at->row];
  return cpu == NO_CPU ? cell_null() : cell_integer(cpu);
}

Cell get_sample_cgroup_id(const At *at) {
  const uint64_t *cgroups = at->profile->samples.cgroup;
  return cgroups && cgroups[at->row] ? cell_integer((int64_t)cgroups[at->row]) : cell_null();
}

Cell get_event_unit(const At *at) {
  return cell_text(event_counts_time(&at->profile->events.items[at->row]) ? "ns" : "count");
}
Cell get_event_label(const At *at) { return cell_text(at->profile->events.items[at->row].label); }
Cell get_event_group(const At *at) { return cell_id(at->profile->events.items[at->row].group); }

Cell get_thread_tid(const At *at) { return cell_integer(at->profile->threads.items[at->row].tid); }
Cell get_thread_upid(const At *at) { return cell_id(at->profile->threads.items[at->row].upid); }
Cell get_thread_is_idle(const At *at) { return cell_integer(at->row == IDLE_TASK); }

static const Function *innermost(const At *at) {
  StackWalk walk = {at->profile, at->row};
  stack_walk_next(&walk);
  return stack_walk_function(&walk);
}

Cell get_callsite_function(const At *at) { return cell_text(function_name(innermost(at))); }
Cell get_callsite_module(const At *at) { return cell_text(innermost(at)->module); }

Cell get_callsite_user_function(const At *at) {
  for (StackWalk walk = {at->profile, at->row}; stack_walk_next(&walk);) {
    if (!stack_walk_in_kernel(&walk)) return cell_text(function_name(stack_walk_function(&walk)));
  }
  return cell_null();
}

Cell get_callsite_stack(const At *at) {
  return cell_scratch(at->rows, stack_text(at->profile, at->row, &at->rows->scratch));
}

Cell get_callsite_stack_hash(const At *at) {
  Rows *rows = at->rows;
  if (!rows->owned) rows->owned = items_new_filled(at->profile->callsites.count, sizeof(uint64_t), 0);
  uint64_t *hashes = rows->owned;
  if (hashes && !hashes[at->row] && stack_text(at->profile, at->row, &rows->scratch) == SQLITE_OK) {
    hashes[at->row] = hash_of_bytes(rows->scratch.items, rows->scratch.count);
    return cell_integer((int64_t)hashes[at->row]);
  }
  return hashes && hashes[at->row] ? cell_integer((int64_t)hashes[at->row]) : cell_no_memory();
}

static const SourceLine *innermost_source(const At *at) {
  return frame_source(at->profile, &at->profile->frames.items[at->profile->callsites.items[at->row].frame]);
}

Cell get_callsite_source_file(const At *at) { return cell_source_file(innermost_source(at)); }
Cell get_callsite_line(const At *at) { return cell_line(innermost_source(at)); }

Cell cell_source(Rows *rows, const SourceLine *source) {
  if (!source || !source->file || source->line == NO_ID) return cell_null();
  rows->scratch.count = 0;
  return cell_scratch(rows, buffer_format(&rows->scratch, "%s:%u", path_base_name(source->file), source->line));
}
