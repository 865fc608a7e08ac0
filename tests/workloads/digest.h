/* The shared library of the shop workload. */
#ifndef DIGEST_H
#define DIGEST_H

/* Computes for a while at each of `depth` levels of recursion. */
unsigned digest_tree(int depth);

/* Takes a page fault on each of `pages` fresh pages. */
void digest_touch(int pages);

#endif
