#include "vtab/analysis/sched/state_letters.h"

#include <stdlib.h>

enum { DEEPEST_EXPRESSION = 32 };

/* The operators, from the lowest precedence to the highest. */
static const char *const operators[] = {"|", "<", "+-"};

/* Evaluates a constant C expression as far as it is understood. */
static uint64_t evaluate(const char **at, size_t level, int depth) {
  *at += strspn(*at, " ");
  if (level == COUNT_OF(operators)) {
    if (**at != '(' || depth == DEEPEST_EXPRESSION) return strtoull(*at, (char **)at, 0);
    ++*at;
    uint64_t inner = evaluate(at, 0, depth + 1);
    *at += **at == ')';
    return inner;
  }
  uint64_t value = evaluate(at, level + 1, depth);
  for (char symbol; (symbol = *(*at += strspn(*at, " "))) && strchr(operators[level], symbol);) {
    *at += 1 + (symbol == '<' && (*at)[1] == '<');
    uint64_t operand = evaluate(at, level + 1, depth);
    value = symbol == '|'   ? value | operand
            : symbol == '<' ? value << operand % 64
            : symbol == '+' ? value + operand
                            : value - operand;
  }
  return value;
}

StateLetters state_letters_parse(const char *print_format) {
  StateLetters letters = {0};
  /* Each letter is an entry such as { 0x00000001, "S" }. */
  for (const char *at = print_format; letters.count < MAX_STATE_LETTERS && (at = strchr(at, '{'));) {
    at++;
    uint64_t bit = evaluate(&at, 0, 0);
    at += strcspn(at, "\"}");
    if (at[0] != '"' || !at[1]) continue;
    letters.bits[letters.count] = bit ? bit : UINT64_C(1) << letters.count; /* some kernels leave a constant's name */
    letters.letters[letters.count++] = at[1];
  }
  /* The bit for preemption is in a clause such as REC->prev_state & MASK ? "+" : "". */
  const char *plus = strstr(print_format, "? \"+\"");
  const char *mask = plus ? memrchr(print_format, '&', (size_t)(plus - print_format)) : NULL;
  if (mask) letters.preempted = evaluate(&(const char *){mask + 1}, 0, 0);
  if (plus && !letters.preempted && letters.count) letters.preempted = letters.bits[letters.count - 1] << 1;
  return letters;
}

void state_letters_spell(const StateLetters *letters, uint64_t state, char name[MAX_STATE_LETTERS + 1]) {
  int size = 0;
  for (int i = 0; i < letters->count; i++) {
    if ((state & letters->bits[i]) == letters->bits[i]) name[size++] = letters->letters[i];
  }
  if (!size && !(state & ~letters->preempted)) {
    name[size++] = 'R';
    if (state) name[size++] = '+';
  }
  name[size] = '\0';
}
