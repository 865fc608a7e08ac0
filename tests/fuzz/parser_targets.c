/* The fuzz targets that call one parser directly. */
#include <elf.h>

#include "cli/shell/dialect.h"
#include "tests/fuzz/targets.h"
#include "vtab/binary/code/disassembler.h"
#include "vtab/import/perf/format/tracing_data.h"
#include "vtab/model/trace_json.h"

/* The input is an ELF machine number, the flags of a Machine, and then the code to disassemble. */
void fuzz_code(Bytes input) {
  uint16_t number = bytes_u16(&input), flags = bytes_u16(&input);
  Disassembler disassembler = {0};
  disassembler_open(&disassembler, (Machine){number, flags & 1, flags & 2, number == EM_ARM && flags & 4});
  for (Decoded decoded; disassembler.state && input.left; bytes_skip(&input, decoded.size)) {
    disassembler_decode(&disassembler, input, input.left, &decoded);
    require(decoded.size && decoded.size <= input.left && *decoded.text, "each byte is in an instruction with text");
  }
  disassembler_close(&disassembler);
}

/* The input's two parts are a recording's tracepoint formats and one tracepoint's payload. */
void fuzz_tracepoints(Bytes input) {
  Job job = {shared_db};
  TraceFormats formats = {0};
  Strings strings = {0};
  Buffer json = {0};
  Bytes data = take_part(&input);
  trace_formats_parse(&formats, &data, &strings);
  for (uint32_t i = 0; i < formats.formats.count && !trace_json(&formats.formats.items[i], input, &json); i++) {
    char *is_valid;
    int rc = job_query(&job, &is_valid, "SELECT json_valid('%.*q')", (int)json.count, json.items);
    require(rc || !strcmp(is_valid, "1"), "the JSON is valid");
    sqlite3_free(is_valid);
  }
  Bytes member = trace_json_member(input, "a"); /* a saved file may have any text for a payload */
  require(!member.left || (member.at > input.at && member.at + member.left < input.at + input.left),
          "a member lies within its object");
  array_free(&json);
  trace_formats_free(&formats);
  strings_free(&strings);
  sqlite3_free(job.message);
}

/* The input is text that the command translates for the sqlite3 shell. */
void fuzz_shell_text(Bytes input) {
  char *text = copy_as_text(input);
  char *translated = dialect_translate_text(text, "perf");
  require(!strcmp(translated, text) || strstr(translated, "perfetto_exec("), "plain SQL passes unchanged");
  free(translated);
  free(text);
}
