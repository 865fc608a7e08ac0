/* perf_symbol, which names an address. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "ext/lookup/samples.h"

/* SQLite does not read text in hex as a number, and rounds a decimal one above 63 bits. */
static bool text_as_address(const char *text, uint64_t *address) {
  char *end;
  if (!isdigit((unsigned char)*text)) return false;
  errno = 0;
  *address = strtoull(text, &end, text[0] == '0' && (text[1] | ' ') == 'x' ? 16 : 10);
  return !errno && !*end;
}

/* A REAL above 53 bits has lost the address's last bits. */
static int call_address(Call *call, uint64_t *address) {
  sqlite3_value *value = call->arguments[0];
  int type = sqlite3_value_type(value);
  const char *text = type == SQLITE_TEXT ? (const char *)sqlite3_value_text(value) : "";
  int64_t integer;
  if (!text) return SQLITE_NOMEM;
  if (text_as_address(text, address)) return SQLITE_OK;
  if (value_as_integer(value, &integer) && (type != SQLITE_FLOAT || (integer > -0x1p53 && integer < 0x1p53))) {
    *address = (uint64_t)integer;
    return SQLITE_OK;
  }
  return job_fail(&call->job,
                  "perf_symbol got '%s', which is not an exact address; pass an integer, or text such as "
                  "'0xffffffff81000000'",
                  value_for_message(value));
}

static int perf_symbol(Call *call) {
  Profile *profile;
  uint32_t sample;
  uint64_t address = 0;
  AddressName found;
  TRY(call_profile(call, 2, STAGE_SAMPLES, &profile));
  TRY(call_sample_at(call, 1, profile, &sample));
  if (sample == NO_ID || call_is_null(call, 0)) return SQLITE_OK;
  TRY(call_address(call, &address));
  TRY(profile_name_address(profile, sample, address, &found, &call->job));
  if (!found.name) return SQLITE_OK;
  char *text = sqlite3_mprintf("%s+0x%llx", found.name, (unsigned long long)found.offset);
  if (!text) return SQLITE_NOMEM;
  sqlite3_result_text(call->context, text, -1, sqlite3_free);
  return SQLITE_OK;
}

const SqlFunction symbol_functions[] = {
    {"perf_symbol", 2, 3, DIRECT, perf_symbol, .yields = true},
    {0},
};
