/* Turns a listing of instructions into one of source lines. */
#pragma once

#include "vtab/analysis/annotate/listing.h"

/* Replaces the places, and moves each spot to its line. `folder` is source_text_open's. */
int listing_to_lines(Listing *listing, Reach *reach, const SymbolSources *sources, const char *folder);
