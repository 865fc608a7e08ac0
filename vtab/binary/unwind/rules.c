#include "vtab/binary/unwind/rules.h"

#include <dwarf.h>

typedef struct {
  RuleBook *book;
  Rule *rule;
  uint64_t end; /* of the addresses that the rule holds for; 0 if there is none */
} Decoding;

static int keep_expression(RuleBook *book, const Dwarf_Op *operations, size_t count, Expression *expression) {
  *expression = (Expression){book->operations.count, (uint32_t)count};
  for (size_t i = 0; i < count; i++) TRY(array_push(&book->operations, operations[i]));
  return SQLITE_OK;
}

/* libdw's claim that a register is undefined is believed only for the return address, since its defaults are wrong for
 * x86-64's rbx. */
static int decode_frame(void *context, Dwarf_Frame *frame) {
  Decoding *decoding = context;
  RuleBook *book = decoding->book;
  Rule *rule = decoding->rule;
  bool is_signal;
  Dwarf_Op room[3], *operations;
  size_t count;
  int return_register = dwarf_frame_info(frame, NULL, &decoding->end, &is_signal);
  if ((uint32_t)return_register >= book->register_count || dwarf_frame_cfa(frame, &operations, &count) || !count)
    return SQLITE_OK;
  *rule = (Rule){is_signal ? RULE_SIGNAL : RULE_CALL, (uint32_t)return_register, .first_restore = book->restores.count};
  TRY(keep_expression(book, operations, count, &rule->frame_address));
  for (uint32_t number = 0; number < book->register_count; number++) {
    Restore restore = {number};
    if (dwarf_frame_register(frame, (int)number, room, &operations, &count)) rule->kind = RULE_NO_DATA;
    if (rule->kind == RULE_NO_DATA) break;
    if (!count && operations && number == rule->return_register) rule->kind = RULE_OUTERMOST;
    if (!count) continue;
    TRY(keep_expression(book, operations, count, &restore.place));
    TRY(array_push(&book->restores, restore));
  }
  rule->end_restore = book->restores.count;
  return SQLITE_OK;
}

static int note_start(void *start, Dwarf_Frame *frame) {
  dwarf_frame_info(frame, start, NULL, NULL);
  return SQLITE_OK;
}

/* A return address was planted, as by makecontext, if a function's unwind data starts there and no call precedes it. */
static int check_if_planted(CodeAddress before, Rule *rule) {
  Dwarf_Addr start = 0;
  Call call;
  TRY(code_visit_frame((CodeAddress){before.file, before.address + 1}, note_start, &start));
  if (start != before.address + 1) return SQLITE_OK;
  TRY(call_ending_at(before, &call));
  rule->is_planted = call.kind == CALL_NONE;
  return SQLITE_OK;
}

static int trace(RuleBook *book, CodeAddress code, bool is_return, Rule *rule) {
  TRY(job_poll(book->files.job));
  return trace_to_return((CodeAddress){code.file, code.address + is_return}, is_return, &rule->traced);
}

static RuleKind kind_in_go(GoRole role, RuleKind described, bool is_return) {
  if (role == GO_ROOT || role == GO_SCHEDULER || (role == GO_CLONE && is_return)) return RULE_OUTERMOST;
  if (role == GO_THREAD_START && described == RULE_NO_DATA) return RULE_OUTERMOST;
  if (role == GO_STACK_SWITCH || described == RULE_NO_DATA) return RULE_GO_FRAME;
  return role == GO_PREEMPTION && described == RULE_CALL ? RULE_SIGNAL : described;
}

static RuleKind kind_without_data(CodeAddress code) {
  if (code_is_in_plt(code)) return RULE_STUB;
  if (code_is_at_entry(code)) return RULE_OUTERMOST; /* the loader's entry has no unwind data */
  return code.lacks_binary ? RULE_NO_FILE : RULE_NO_DATA;
}

static int decode(RuleBook *book, const CodePlace *place, uint64_t address, bool is_return, Rule *rule) {
  CodeAddress code;
  Decoding decoding = {book, rule};
  *rule = (Rule){RULE_NO_DATA};
  TRY(unwind_files_find(&book->files, place, address, &code));
  TRY(code_visit_frame(code, decode_frame, &decoding));
  if (rule->kind == RULE_NO_DATA) rule->kind = kind_without_data(code);
  GoRole role = code_go_role(code);
  if (role != GO_NOT) {
    rule->kind = kind_in_go(role, rule->kind, is_return);
    rule->switches_stack = role == GO_STACK_SWITCH;
  } else if (is_return && rule->kind != RULE_SIGNAL && decoding.end <= code.address + 1) {
    TRY(check_if_planted(code, rule));
  }
  return rule->kind == RULE_NO_DATA || rule->kind == RULE_GO_FRAME ? trace(book, code, is_return, rule) : SQLITE_OK;
}

static PlainFrame plain_frame_of(const RuleBook *book, const Rule *rule) {
  if (rule->kind != RULE_CALL) return (PlainFrame){0};
  const Dwarf_Op *sum = &book->operations.items[rule->frame_address.first];
  if (rule->frame_address.count != 1 || sum->atom != DW_OP_bregx || sum->number >= MAX_REGISTERS)
    return (PlainFrame){0};
  PlainFrame plain = {true, (uint8_t)sum->number, .offset = sum->number2};
  for (uint32_t i = rule->first_restore; i < rule->end_restore; i++) {
    const Restore *restore = &book->restores.items[i];
    const Dwarf_Op *place = &book->operations.items[restore->place.first];
    if (restore->place.count != 2 || place[0].atom != DW_OP_call_frame_cfa) return (PlainFrame){0};
    if (restore->number == book->sp && place[1].atom == DW_OP_stack_value) continue; /* as in every frame */
    if (place[1].atom != DW_OP_plus_uconst) return (PlainFrame){0};
    uint64_t depth = -place[1].number;
    if (depth < sizeof(uint64_t) || depth > UINT16_MAX) return (PlainFrame){0};
    plain.slots[plain.count++] = (SavedSlot){(uint16_t)restore->number, (uint16_t)depth};
    plain.saved |= UINT32_C(1) << restore->number;
    plain.reach = MAX(plain.reach, (uint32_t)depth);
  }
  return plain;
}

static Key key_with_expression(Key key, const RuleBook *book, Expression expression, uint32_t label) {
  key = key_join(key, (Key){expression.count, label});
  for (uint32_t i = 0; i < expression.count; i++) {
    const Dwarf_Op *operation = &book->operations.items[expression.first + i];
    key = key_join(key, (Key){operation->number + hash_mix(operation->number2), operation->atom});
  }
  return key;
}

static Key key_of_rule(const RuleBook *book, const Rule *rule) {
  Key key = {(uint64_t)rule->kind << 2 | rule->switches_stack << 1 | rule->is_planted};
  for (const Traced *value = rule->traced.values; rule_is_traced(rule) && value < rule->traced.values + REG_OTHER;
       value++)
    key = key_join(key, (Key){(uint64_t)value->offset, value->kind << 8 | value->base});
  key = key_with_expression(key, book, rule->frame_address, rule->return_register);
  for (uint32_t i = rule->first_restore; i < rule->end_restore; i++)
    key = key_with_expression(key, book, book->restores.items[i].place, book->restores.items[i].number);
  return key;
}

int rule_decode(RuleBook *book, const CodePlace *place, uint64_t address, bool is_return, uint32_t *id) {
  uint32_t operation_count = book->operations.count, restore_count = book->restores.count;
  Rule rule;
  TRY(decode(book, place, address, is_return, &rule));
  Key key = key_of_rule(book, &rule);
  if ((*id = map_get(&book->rule_by_content, key)) != NO_ID) {
    book->operations.count = operation_count;
    book->restores.count = restore_count;
    return SQLITE_OK;
  }
  rule.plain = plain_frame_of(book, &rule);
  return map_intern(&book->rule_by_content, key, &book->rules, id, rule);
}

void rule_book_free(RuleBook *book) {
  unwind_files_free(&book->files);
  array_free(&book->rules);
  map_free(&book->rule_by_address[false]);
  map_free(&book->rule_by_address[true]);
  map_free(&book->rule_by_content);
  array_free(&book->restores);
  array_free(&book->operations);
}
