/* From a method's descriptor, as the JVM gives it to profilers, to the name that perf shows. */
#pragma once

#include "vtab/base/array.h"

/* Replaces `out` with "java.lang.String.charAt(int)" for "Ljava/lang/String;charAt(I)C", without a NUL. Leaves it
 * empty for anything that is not a whole descriptor. */
int demangle_java(const char *symbol, Buffer *out);
