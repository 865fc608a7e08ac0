#include "vtab/tables/getters.h"

#include "vtab/base/file.h"

int rows_selection(const Rows *rows, int argument, Selection *storage, Selection **selection) {
  return selection_decode(rows->arguments[argument], rows_model(rows)->samples.count, rows->table->name, storage,
                          selection, rows->job);
}

Cell cell_sample_field(const Model *model, uint32_t sample, SampleField field) {
  if (field == FIELD_PERIOD) return cell_weight(sample_period(model, sample));
  const uint64_t *value = sample_field(model, sample, field);
  if (!value || (field == FIELD_CGROUP && !*value)) return cell_null(); /* no cgroup has the id 0 */
  return field_is_amount(field) ? cell_weight(*value) : cell_integer((int64_t)*value);
}

Cell get_sample_ts(const At *at) { return cell_optional(sample_ts(model_at(at), at->row)); }
Cell get_sample_comm(const At *at) { return cell_text(sample_context(model_at(at), at->row)->comm); }
Cell get_sample_field(const At *at) { return cell_sample_field(model_at(at), at->row, at->column->parameter); }

Cell get_sample_cpu(const At *at) {
  uint16_t cpu = sample_cpu(model_at(at), at->row);
  return cpu == NO_CPU ? cell_null() : cell_integer(cpu);
}

static const Event *event_at(const At *at) { return &model_at(at)->events.items[at->row]; }
Cell get_event_unit(const At *at) { return cell_text(event_unit(event_at(at))); }

Cell get_event_label(const At *at) { return cell_text(event_at(at)->label); }
Cell get_event_group(const At *at) { return cell_id(event_at(at)->group); }

static const Thread *thread_of(const At *at) { return &model_at(at)->threads.items[at->row]; }
Cell get_thread_tid(const At *at) { return cell_integer(thread_of(at)->tid); }
Cell get_thread_upid(const At *at) { return cell_id(thread_of(at)->upid); }
Cell get_thread_is_idle(const At *at) { return cell_integer(thread_of(at)->is_idle); }

void prefetch_callsite(const At *at) { __builtin_prefetch(&model_at(at)->callsites.items[at->row]); }
void prefetch_callsite_stack(const At *at) { stack_text_prefetch(at->rows->state, at->row); }

static uint32_t innermost_frame(const At *at) { return model_at(at)->callsites.items[at->row].frame; }

static const Function *innermost(const At *at) {
  StackWalk walk = stack_walk_at(profile_user_stacks(profile_at(at)), innermost_frame(at));
  return stack_walk_function(&walk);
}

Cell get_callsite_function(const At *at) { return cell_text(function_name(innermost(at))); }
Cell get_callsite_module(const At *at) { return cell_text(innermost(at)->module); }

Cell get_callsite_user_function(const At *at) {
  for (StackWalk walk = stack_walk_from(profile_user_stacks(profile_at(at)), at->row); stack_walk_next(&walk);) {
    if (!stack_walk_in_kernel(&walk)) return cell_text(function_name(stack_walk_function(&walk)));
  }
  return cell_null();
}

Cell get_callsite_stack(const At *at) {
  StackText text;
  if (stack_text(at->rows->state, &profile_at(at)->stacks, at->row, &text)) return cell_no_memory();
  return text.is_kept ? cell_text(text.chars) : (Cell){CELL_SIZED_TEXT, text.size, .text = text.chars};
}

Cell get_callsite_stack_hash(const At *at) {
  uint64_t hash;
  return stack_hash(at->rows->state, &profile_at(at)->stacks, at->row, &hash) ? cell_no_memory()
                                                                              : cell_integer((int64_t)hash);
}

void clear_speller(void *state) { stack_speller_free(state); }

static const SourceLine *innermost_source(const At *at) {
  return frame_source(&profile_at(at)->lines, innermost_frame(at));
}
Cell get_callsite_source_file(const At *at) { return cell_source_file(innermost_source(at)); }
Cell get_callsite_line(const At *at) { return cell_line(innermost_source(at)); }

Cell cell_source(Rows *rows, const SourceLine *source) {
  if (!source || !source->file || source->line == NO_ID) return cell_null();
  rows->scratch.count = 0;
  return cell_scratch(rows, buffer_format(&rows->scratch, "%s:%u", path_base_name(source->file), source->line));
}
