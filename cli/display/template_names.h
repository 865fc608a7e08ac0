/* Shortens the names of C++ and Rust functions. */
#pragma once

/* Replaces template arguments by the mark, in place and from the left, until the name fits the width:
 * std::map<int, long>::find becomes std::map<…>::find. It may still not fit. */
void template_name_shorten(char *name, int width, const char *mark);
