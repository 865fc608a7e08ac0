/* Options as users write them: 'name=value&name=value', with %XX for any byte. */
#pragma once

#include "vtab/base/job.h"

/* Sets one option. `name` and `value` are valid only during the call. */
typedef int OptionSetter(void *options, const char *name, const char *value, Job *job);

int option_text_parse(const char *text, OptionSetter *set, void *options, Job *job);

/* For an option that takes 0 or 1. */
int option_set_flag(bool *flag, const char *name, const char *value, Job *job);
