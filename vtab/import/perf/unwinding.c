#include "vtab/import/perf/unwinding.h"

#include "vtab/import/perf/chains.h"
#include "vtab/import/perf/hiperf_chains.h"

enum { SMALLEST_PAGE = 4096, NEARLY_A_FULL_RECORD = 60000 };

void unwinding_init(Unwinding *unwinding, RecordReader *reader, StackStore *stacks, const SymbolSources *sources) {
  *unwinding = (Unwinding){.reader = reader, stacks, sources};
  SymbolSources own = *sources;
  own.strings = &unwinding->strings;
  own.notes = &unwinding->notes;
  unwind_store_init(&unwinding->binaries, &own);
  for (UnwindingThread *thread = unwinding->threads; thread < unwinding->threads + MAX_THREADS; thread++) {
    thread->code.model = &unwinding->view;
    thread->unwinder.book.files = (UnwindFiles){user_code_locate, &thread->code, &unwinding->binaries};
  }
}

/* Finds the rows of the batch's samples, which are in the same order as in the first pass. */
static int read_batch(void *context, const Chore *chore) {
  Unwinding *unwinding = context;
  UnwindingTray *tray = &unwinding->trays[chore->slot];
  TRY(records_next(unwinding->reader, &tray->batch, chore->job));
  tray->samples.count = 0;
  tray->first_row = unwinding->next_row;
  for (const Record *record = tray->batch.records.items; record <= array_last(&tray->batch.records); record++) {
    Sample sample;
    if (record->type != RECORD_SAMPLE || sample_parse(unwinding->recording, record, &sample) != PARSED) continue;
    if (unwinding->next_row == unwinding->end_row)
      return input_fail_as_changed(unwinding->recording->input, chore->job);
    uint32_t row = unwinding->next_row++;
    if (sample_callsite(&unwinding->view, row) == NO_ID) TRY(array_push(&tray->samples, (Unwound){record, row}));
  }
  tray->end_row = unwinding->next_row;
  return SQLITE_OK;
}

/* For a stack that ran past its copy: the flaw that a larger copy would not have cured, or 0. */
static StackFlaws flaws_of_cut_stack(const Sample *sample, const UnwindOutcome *outcome) {
  if (outcome->leaves_stack || outcome->lacked_byte < -SMALLEST_PAGE) return FLAW_OTHER_STACK;
  if (outcome->lacked_byte < 0) return FLAW_BELOW_STACK;
  if (sample->stack_room >= SMALLEST_PAGE && sample->stack.left < sample->stack_room) return FLAW_COPY_FAILED;
  return sample->stack_room > NEARLY_A_FULL_RECORD || outcome->lacked_byte > MAX_RECORD_SIZE ? FLAW_COPY_AT_LIMIT : 0;
}

/* Appends the user frames as the kernel would have written them. A marker goes before each address that is exact, so
 * that it is not taken for a return address. */
static int append_unwound(const Recording *recording, const Attr *attr, const Sample *sample, UnwindingThread *thread,
                          Buffer *chains, Unwound *unwound) {
  StackCopy copy = {recording->facts.arch, attr->sample_regs_user, sample->register_abi == REGISTERS_OF_64_BITS,
                    sample->registers, sample->stack};
  UnwindOutcome outcome;
  user_code_enter(&thread->code, sample_context(thread->code.model, unwound->row));
  TRY(unwind(&thread->unwinder, &copy, &outcome));
  unwound->error = outcome.error;
  if (outcome.may_skip_caller) unwound->flaws |= FLAW_CALLER_IN_DOUBT;
  if (outcome.error == UNWIND_STACK_CUT) unwound->flaws |= flaws_of_cut_stack(sample, &outcome);
  for (uint32_t i = 0; i < thread->unwinder.frames.count; i++) {
    UnwoundFrame frame = thread->unwinder.frames.items[i];
    if (frame.is_exact) TRY(chain_append(chains, (uint64_t)CONTEXT_USER, recording->swap));
    TRY(chain_append(chains, frame.pc, recording->swap));
  }
  return SQLITE_OK;
}

static int unwind_sample(Unwinding *unwinding, UnwindingThread *thread, UnwindingTray *tray, Unwound *unwound,
                         Job *job) {
  const Recording *recording = unwinding->recording;
  const Attr *attr = &recording->events.items[unwound->record->event].attr;
  Sample sample;
  if (sample_parse(recording, unwound->record, &sample) != PARSED) return SQLITE_INTERNAL;
  if (recording->is_hiperf) TRY(hiperf_restore_chain(recording, &sample, &thread->hiperf_chain, &(Anomalies){0}));
  if (user_frames_of(attr, &sample) != USER_FRAMES_IN_COPY) return input_fail_as_changed(recording->input, job);
  size_t start = tray->chains.count, kernel_size = chain_kernel_size(sample.chain);
  TRY(buffer_append(&tray->chains, sample.chain.at, kernel_size));
  TRY(append_unwound(recording, attr, &sample, thread, &tray->chains, unwound));
  if (tray->chains.count == start + kernel_size && sample.chain.left)
    TRY(buffer_append(&tray->chains, sample.chain.at + kernel_size, sample.chain.left - kernel_size));
  unwound->stack = (RawStack){.context = sample_context(thread->code.model, unwound->row),
                              .mode = sample.mode,
                              .has_ip = attr->sample_type & SAMPLE_IP,
                              .ip = sample.ip,
                              .chain = {NULL, tray->chains.count - start, recording->swap}};
  return SQLITE_OK;
}

static int unwind_batch(void *context, const Chore *chore) {
  Unwinding *unwinding = context;
  UnwindingTray *tray = &unwinding->trays[chore->slot];
  UnwindingThread *thread = &unwinding->threads[chore->thread];
  tray->chains.count = 0;
  thread->unwinder.book.files.job = chore->job;
  for (uint32_t i = 0; i < tray->samples.count; i++)
    TRY(unwind_sample(unwinding, thread, tray, &tray->samples.items[i], chore->job));
  return SQLITE_OK;
}

static int keep_unwound(Unwinding *unwinding, Unwound *unwound) {
  Builder *builder = unwinding->stacks->builder;
  uint32_t callsite;
  TRY(stack_placer_place(&unwinding->placer, builder, &unwound->stack, &callsite, &unwound->flaws));
  builder_set_callsite(builder, unwound->row, callsite);
  TRY(builder_add_stack_flaws(builder, unwound->row, unwound->flaws));
  return unwound->error ? builder_set_unwind_error(builder, unwound->row, unwound->error) : SQLITE_OK;
}

/* The samples between the unwound ones have their stacks in the store. */
static int keep_batch(void *context, const Chore *chore) {
  Unwinding *unwinding = context;
  const UnwindingTray *tray = &unwinding->trays[chore->slot];
  uint32_t row = tray->first_row, offset = 0;
  for (uint32_t i = 0; i < tray->samples.count; i++) {
    Unwound *unwound = &tray->samples.items[i];
    Bytes *chain = &unwound->stack.chain;
    if (chain->left) chain->at = tray->chains.items + offset;
    offset += chain->left;
    if (row < unwound->row) TRY(stack_store_settle(unwinding->stacks, unwinding->survey, row, unwound->row));
    TRY(keep_unwound(unwinding, unwound));
    row = unwound->row + 1;
  }
  return stack_store_settle(unwinding->stacks, unwinding->survey, row, tray->end_row);
}

static int compare_notes(const void *first, const void *second) {
  const FileNote *a = first, *b = second;
  return a->path == b->path ? COMPARE(a->problem, b->problem) : strcmp(a->path, b->path);
}

/* The notes are sorted, since their order so far depends on which thread happened to need a binary first. */
int unwinding_hand_over_notes(Unwinding *unwinding) {
  FileNotes *notes = &unwinding->notes;
  array_sort(&notes->list, compare_notes);
  for (uint32_t i = 0; i < notes->list.count; i++)
    TRY(sources_note(unwinding->sources, notes->list.items[i].path, notes->list.items[i].problem));
  file_notes_free(notes);
  return SQLITE_OK;
}

/* What a debuginfod server is asked for depends on how it answered before, so binaries must then be opened in order. */
static uint32_t most_threads(const Unwinding *unwinding) {
  return unwinding->sources->debuginfod ? 1 : records_most_threads(unwinding->recording);
}

int unwinding_file(Unwinding *unwinding, const Survey *survey, const SurveyedFile *file) {
  Builder *builder = unwinding->stacks->builder;
  Job *job = builder->job;
  TRY(address_tree_share_callsites(&unwinding->stacks->tree, builder));
  TRY(code_view_update(&unwinding->view, builder->model));
  unwinding->survey = survey;
  unwinding->recording = file->recording;
  unwinding->next_row = file->start.samples;
  unwinding->end_row = file->end.samples;
  records_enter(unwinding->reader, file->recording);
  TRY(pool_run((Chores){unwinding, NO_ID, read_batch, unwind_batch, keep_batch, most_threads(unwinding)}, job));
  TRY(unwinding_hand_over_notes(unwinding));
  return unwinding->next_row < unwinding->end_row ? input_fail_as_changed(file->recording->input, job) : SQLITE_OK;
}

void unwinding_free(Unwinding *unwinding) {
  for (UnwindingTray *tray = unwinding->trays; tray < unwinding->trays + MAX_SLOTS; tray++) {
    record_batch_free(&tray->batch);
    array_free(&tray->samples);
    array_free(&tray->chains);
  }
  for (UnwindingThread *thread = unwinding->threads; thread < unwinding->threads + MAX_THREADS; thread++) {
    array_free(&thread->hiperf_chain);
    unwinder_free(&thread->unwinder);
  }
  stack_placer_free(&unwinding->placer);
  code_view_free(&unwinding->view);
  unwind_store_free(&unwinding->binaries);
  file_notes_free(&unwinding->notes);
  strings_free(&unwinding->strings);
}
