/* Calls through each kind of PLT stub. It is only linked, and never run. */
void imported(void);
void addressed(void);

static void implementation(void) {}

__attribute__((used)) static void (*choose_the_first(void))(void) { return implementation; }
__attribute__((used)) static void (*choose_the_second(void))(void) { return implementation; }
__attribute__((used)) static void (*choose_the_third(void))(void) { return implementation; }

static void first(void) __attribute__((ifunc("choose_the_first")));
static void second(void) __attribute__((ifunc("choose_the_second")));
static void third(void) __attribute__((ifunc("choose_the_third")));

void (*volatile kept)(void);

void call_first(void) { first(); }
void call_second(void) { second(); }
void call_third(void) { third(); }

#ifdef DYNAMIC
void call_imported(void) { imported(); }
void call_addressed(void) { addressed(); }
void keep_address(void) { kept = addressed; }
#endif
