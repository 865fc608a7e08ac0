#include "vtab/import/script/sample_tail.h"

#include "vtab/import/script/sample_line.h"

static bool is_trailing_column(Text word) {
  return equals(word, "ilen:") || equals(word, "insn:") || equals(word, "IPC:") || equals(word, "=>") ||
         begins(word, "ABI:") || find(word, "/-/-") || (begins(word, "0x") && (find(word, "/0x") || find(word, "(")));
}

Text without_trailing_columns(Text text) {
  for (Text rest = text;;) {
    Word word = take_word(&rest);
    if (!word.text.size) return text;
    /* A name from a JIT may hold "=>" too. The arrow of a branch comes after a module, or before a padded address. */
    Text start = before(text, word.text.at - word.gap);
    if (is_trailing_column(word.text) &&
        (*word.text.at != '=' || !start.size || last_of(start) == ')' || begins(rest, "  ")))
      return start;
  }
}

/* Whether the word may be the sampled address. A tracepoint's own text may have words of 16 hexadecimal digits, so
 * there the word must be padded, or be followed by a symbol or a module. */
static bool may_be_ip(Word word, Text rest, TailForm form) {
  if (width_of(word) < ADDRESS_WIDTH || !is_hex(word.text)) return false;
  if (!form.is_tracepoint || word.gap > 1) return true;
  rest = trimmed(rest);
  return (last_of(rest) == ')' && (find(rest, "([") || find(rest, "(/"))) ||
         (rest.size && first_word(rest).text.size == rest.size && !find(rest, "="));
}

static bool is_symbol_next(Text rest) {
  Word word = first_word(rest);
  return word.text.size && word.gap == 1 && *word.text.at != '|' && !is_digit(*word.text.at) &&
         (width_of(word) < ADDRESS_WIDTH || !is_hex(word.text));
}

/* Finds the sampled address: the last address that has a symbol after it, or else the last address. NULL if none. */
static const char *find_ip(Text tail, TailForm form) {
  const char *named = NULL, *last = NULL;
  Word first = first_word(tail);
  for (Text rest = tail; rest.size;) {
    Word word = take_word(&rest);
    if (!may_be_ip(word, rest, form) || begins(rest, " |")) continue;
    bool is_named = is_symbol_next(rest);
    /* Skip a data address. In first place, it is padded with one blank fewer than a sampled address. */
    if (word.text.at == first.text.at && width_of(word) == ADDRESS_WIDTH && !form.is_first_column &&
        (!is_named || form.names_data))
      continue;
    *(is_named ? &named : &last) = word.text.at;
  }
  if (named || last) return named ? named : last;
  bool is_unpadded = width_of(first) < ADDRESS_WIDTH && is_hex(first.text) && !form.is_tracepoint;
  return is_unpadded ? first.text.at : NULL;
}

SampleTail sample_tail_read(Text tail, TailForm form) {
  Text known = without_trailing_columns(tail);
  const char *ip = form.has_chain ? NULL : find_ip(known, form);
  SampleTail parts = {0};
  if (ip) {
    parts.frame = from(known, ip);
    tail = before(tail, ip);
  }
  if (form.is_tracepoint) {
    parts.trace = trimmed(tail);
    return parts;
  }
  for (bool is_first = true; tail.size; is_first = false) {
    Word word = take_word(&tail);
    if (begins(tail, " |OP ")) {
      parts.has_data_source = read_hex(word.text, &parts.data_source);
    } else if (is_first && width_of(word) == ADDRESS_WIDTH) {
      parts.has_addr = read_hex(word.text, &parts.addr);
    }
  }
  return parts;
}
