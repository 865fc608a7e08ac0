/* Functions of one line each, whose addresses stand in recordings that the tests write. It is never run. */
int step_a(void) { return 1; }
int step_b(void) { return 2; }
int step_c(void) { return 3; }
int step_d(void) { return 4; }
int step_e(void) { return 5; }
int step_f(void) { return 6; }
int step_g(void) { return 7; }
int step_h(void) { return 8; }
int main(void) { return 0; }
