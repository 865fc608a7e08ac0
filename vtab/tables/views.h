/* The tables of a profile that are queries of its other tables. A loaded profile and a saved file have the same ones.
 */
#pragma once

typedef struct {
  const char *name, *query;
} View;

/* Ends with a zeroed one. */
extern const View profile_views[];
