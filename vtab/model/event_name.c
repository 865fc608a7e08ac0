#include "vtab/model/event_name.h"

/* In cpu_core/cycles/ the first term is the event's name, and a PMU precedes it. In cycles/period=9/ the first term is
 * a setting, and the name precedes it. */
static bool is_setting(const char *term, size_t length) {
  static const char *const settings[] = {"inherit",    "no-inherit", "overwrite", "no-overwrite", "percore",
                                         "aux-output", "period",     "freq",      "time",         "call-graph",
                                         "stack-size", "max-stack",  "nr",        "branch_type",  "name"};
  for (size_t i = 0; i < COUNT_OF(settings); i++) {
    if (strlen(settings[i]) == length && !memcmp(settings[i], term, length)) return true;
  }
  return length == 0;
}

/* Takes a closing ":modifiers" off the plain name. A tracepoint's first colon is part of its name. */
static int split_modifiers(Strings *strings, bool is_tracepoint, EventNameParts *parts) {
  const char *name = parts->plain, *colon = strrchr(name, ':');
  if (!colon || colon == name || colon[1 + strspn(colon + 1, "ukhpPGHSDIWebRX")]) return SQLITE_OK;
  if (is_tracepoint && colon == strchr(name, ':')) return SQLITE_OK;
  TRY(strings_format(strings, &parts->modifiers, "%s%s", colon + 1, parts->modifiers));
  return strings_intern(strings, name, (size_t)(colon - name), &parts->plain);
}

int event_name_split(Strings *strings, const char *name, bool is_tracepoint, EventNameParts *parts) {
  *parts = (EventNameParts){name, "", ""};
  const char *open = strchr(name, '/'), *close = strrchr(name, '/');
  if (open && open != name && open != close) {
    const char *term = open + 1;
    size_t length = strcspn(term, ",=/");
    TRY(strings_format(strings, &parts->modifiers, "%s", close + 1 + (close[1] == ':')));
    if (is_setting(term, length)) {
      TRY(strings_intern(strings, name, (size_t)(open - name), &parts->plain));
    } else if (term[length] == '=') { /* cpu/event=0x3c/ has no name but its terms */
      TRY(strings_intern(strings, name, (size_t)(close + 1 - name), &parts->plain));
    } else {
      TRY(strings_intern(strings, name, (size_t)(open - name), &parts->pmu));
      TRY(strings_intern(strings, term, length, &parts->plain));
    }
  }
  return split_modifiers(strings, is_tracepoint, parts);
}
