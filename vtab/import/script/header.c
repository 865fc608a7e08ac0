#include "vtab/import/script/header.h"

static const struct {
  const char *printed, *fact;
  bool is_number;
} known_facts[] = {{"hostname", "hostname"},
                   {"os release", "system_release"},
                   {"arch", "arch"},
                   {"cpudesc", "cpu_model"},
                   {"cpuid", "cpu_id"},
                   {"nrcpus online", "cpu_count", true},
                   {"total memory", "memory_kb", true},
                   {"perf version", "perf_version"},
                   {"cmdline", "cmdline"}};

/* The number after `label`, such as ", type = ", in an event's settings. It is 0 if absent, since perf leaves zeros
 * out. */
static uint64_t setting(Text settings, const char *label) {
  const char *found = find(settings, label);
  if (!found) return 0;
  Text word = first_word(from(settings, found + strlen(label))).text;
  drop_end(&word, ",");
  uint64_t number = 0;
  return (drop_start(&word, "0x") ? read_hex : read_decimal)(word, &number) ? number : 0;
}

static int add_event(Header *header, Text settings, Strings *strings) {
  static const char *const exclusions[][2] = {{" exclude_user = ", " excl_usr = "},
                                              {" exclude_kernel = ", " excl_kern = "},
                                              {" exclude_hv = "},
                                              {" exclude_idle = "},
                                              {" exclude_host = ", " excl_host = "}};
  const char *name_end = find(settings, ", ");
  if (!name_end || !drop_start(&settings, "name = ")) return SQLITE_OK;
  ListedEvent event = {.kind = {(uint32_t)setting(settings, ", type = "), .config = setting(settings, ", config = "),
                                setting(settings, " config1 } = ") | setting(settings, ", config1 = "),
                                setting(settings, " config2 } = ") | setting(settings, ", config2 = ")},
                       setting(settings, " sample_freq } = "),
                       setting(settings, ", freq = ")};
  for (size_t i = 0; i < COUNT_OF(exclusions); i++) {
    if (setting(settings, exclusions[i][0]) || (exclusions[i][1] && setting(settings, exclusions[i][1])))
      event.kind.exclusions |= 1U << i;
  }
  TRY(intern(strings, before(settings, name_end), &event.name));
  uint32_t id;
  if (!event.name) return SQLITE_OK;
  return map_intern(&header->event_by_name, key_of_pointer(event.name), &header->events, &id, event);
}

/* Texts that were joined with cat have a header each. The builder drops any fact on which the headers disagree. */
int header_read_line(Header *header, Text line, Strings *strings) {
  const char *colon = find(line, ": ");
  header->is_in_command = false;
  if (!colon || !drop_start(&line, "#")) return SQLITE_OK;
  Text name = trimmed(before(line, colon)), value = trimmed(from(line, colon + 1));
  header->is_in_command = equals(name, "cmdline");
  if (equals(name, "event")) return add_event(header, value, strings);
  for (size_t i = 0; i < COUNT_OF(known_facts) && value.size; i++) {
    if (!equals(name, known_facts[i].printed)) continue;
    Fact fact = {known_facts[i].fact, NULL, NO_VALUE};
    uint64_t number;
    if (!known_facts[i].is_number) {
      TRY(intern(strings, value, &fact.text));
    } else if (read_decimal(first_word(value).text, &number) && number <= INT64_MAX) {
      fact.number = (int64_t)number;
    }
    return array_push(&header->facts, fact);
  }
  return SQLITE_OK;
}

const char *header_text(const Header *header, const char *name) {
  for (uint32_t i = 0; i < header->facts.count; i++) {
    if (!strcmp(header->facts.items[i].name, name)) return header->facts.items[i].text;
  }
  return NULL;
}

const ListedEvent *header_event(const Header *header, const char *name) {
  uint32_t id = map_get(&header->event_by_name, key_of_pointer(name));
  return id == NO_ID ? NULL : &header->events.items[id];
}

void header_free(Header *header) {
  array_free(&header->facts);
  array_free(&header->events);
  map_free(&header->event_by_name);
}
