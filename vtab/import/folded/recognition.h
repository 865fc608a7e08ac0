/* Tells folded stacks from other text, whose lines may end in numbers too. */
#pragma once

#include "vtab/import/input.h"

bool head_is_folded(const Head *head);
