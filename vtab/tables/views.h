/* The tables that are queries of a profile's other tables. Loaded profiles and saved files have the same views. */
#pragma once

typedef struct {
  const char *name, *query;
} View;

/* Ends with a zeroed one. */
extern const View profile_views[];
