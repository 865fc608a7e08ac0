/* Turns a listing of instructions into one of source lines. */
#pragma once

#include "vtab/analysis/annotate/listing.h"

/* Replaces the listing's instructions with lines, and moves each spot to its line. `folder` is passed to
 * source_text_open. */
int listing_to_lines(Listing *listing, Reach *reach, const SymbolSources *sources, const char *folder);
