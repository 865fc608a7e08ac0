/* A program to take addresses from: a global function, a static one, and calls through the PLT. */
#include <stdio.h>
#include <unistd.h>

static int greet(void) { return puts("hello"); }

int main(void) { return greet() < 0 || getppid() == 0; }
