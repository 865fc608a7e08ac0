/* Spends its time in x86-64 assembly that has no unwind data, and on a stack that makecontext set up. Each bare_X is
 * called only by call_X. */
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <ucontext.h>

#define FUNCTION(name, code) ".text\n.type " #name ", @function\n" #name ":\n" code "\n.size " #name ", .-" #name "\n"
#define SPIN "1: dec %rdi\n jnz 1b\n"

// clang-format off
__asm__(FUNCTION(bare_plain, SPIN "ret")
        FUNCTION(bare_indirect, SPIN "ret")
        FUNCTION(bare_pushing, "push %rbx\n mov %rdi, %rbx\n push %rbp\n xor %ebp, %ebp\n" SPIN "pop %rbp\n pop %rbx\n ret")
        /* It leaves a return address of another call at the top of its stack. */
        FUNCTION(bare_decoy, "sub $24, %rsp\n lea decoy_return(%rip), %rax\n mov %rax, (%rsp)\n" SPIN "add $24, %rsp\n ret")
        FUNCTION(bare_aligning, "push %rbp\n mov %rsp, %rbp\n and $-64, %rsp\n" SPIN "leave\n ret")
        /* Nothing shows where its return address is, and the same decoy lies in wait. */
        FUNCTION(bare_hidden, "mov %rsp, %rdx\n lea decoy_return(%rip), %rax\n push %rax\n" SPIN "mov %rdx, %rsp\n ret")
        FUNCTION(bare_endless, "1: jmp 1b")
        FUNCTION(decoy, "call bare_plain\n .set decoy_return, .\n ret"));
// clang-format on

enum { ROUNDS = 30000000 };

void bare_plain(long), bare_indirect(long), bare_pushing(long), bare_decoy(long), bare_aligning(long),
    bare_hidden(long), bare_endless(long);

static volatile long sink;
static void (*volatile pointer)(long) = bare_indirect;

#define CALLER(name, callee)                         \
  __attribute__((noinline)) static void name(void) { \
    callee(ROUNDS);                                  \
    sink++;                                          \
  }

CALLER(call_plain, bare_plain)
CALLER(call_indirect, pointer)
CALLER(call_pushing, bare_pushing)
CALLER(call_decoy, bare_decoy)
CALLER(call_aligning, bare_aligning)
CALLER(call_hidden, bare_hidden)
CALLER(call_endless, bare_endless)

__attribute__((noinline)) static void coroutine(void) {
  for (long i = 0; i < ROUNDS / 3; i++) sink++;
}

static void stop(int number) { _Exit(!number); }

int main(void) {
  static char stack[1 << 16];
  static ucontext_t outer, inner;
  getcontext(&inner);
  inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  inner.uc_link = &outer;
  makecontext(&inner, coroutine, 0);
  swapcontext(&outer, &inner);
  call_plain();
  call_indirect();
  call_pushing();
  call_decoy();
  call_aligning();
  call_hidden();
  sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = stop}, NULL);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 15000}, NULL);
  call_endless();
  return 1;
}
