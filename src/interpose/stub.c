#include "interpose/stub.h"

#include <stddef.h>

_Static_assert(offsetof(stub_frame, vectors) == 80 && offsetof(stub_frame, stack) == 208,
               "the code below lays it out so");

/* Saves the registers that carry arguments around the guide, and leaves the stack as the caller made it. */
/* clang-format off */
#if defined(__x86_64__)
#define EACH_REGISTER(move, move_vector) \
    move("%rdi", 0) move("%rsi", 8) move("%rdx", 16) move("%rcx", 24) move("%r8", 32) move("%r9", 40) \
    move("%rax", 48) move_vector("%xmm0", 80) move_vector("%xmm1", 96) move_vector("%xmm2", 112) \
    move_vector("%xmm3", 128) move_vector("%xmm4", 144) move_vector("%xmm5", 160) move_vector("%xmm6", 176) \
    move_vector("%xmm7", 64)
#define SAVE(name, offset) "movq " name "," #offset "(%rsp)\n"
#define SAVE_VECTOR(name, offset) "movups " name "," #offset "(%rsp)\n"
#define LOAD(name, offset) "movq " #offset "(%rsp)," name "\n"
#define LOAD_VECTOR(name, offset) "movups " #offset "(%rsp)," name "\n"
__asm__(".hidden dispatch_stub\n" ASSEMBLY_FUNCTION("dispatch_stub",
    "subq $200,%rsp\n.cfi_adjust_cfa_offset 200\n"
    EACH_REGISTER(SAVE, SAVE_VECTOR)
    "movq %r11,%rdi\nmovq 200(%rsp),%rsi\nmovq %rsp,%rdx\ncall *(%r11)\nmovq %rax,%r11\n"
    EACH_REGISTER(LOAD, LOAD_VECTOR)
    "addq $200,%rsp\n.cfi_adjust_cfa_offset -200\njmp *%r11\n"));
#elif defined(__aarch64__)
#define EACH_PAIR(move) \
    move " x0,x1,[sp]\n" move " x2,x3,[sp,16]\n" move " x4,x5,[sp,32]\n" move " x6,x7,[sp,48]\n" \
    move " x8,x30,[sp,64]\n" move " q0,q1,[sp,80]\n" move " q2,q3,[sp,112]\n" move " q4,q5,[sp,144]\n" \
    move " q6,q7,[sp,176]\n"
__asm__(".hidden dispatch_stub\n" ASSEMBLY_FUNCTION("dispatch_stub",
    "sub sp,sp,208\n.cfi_adjust_cfa_offset 208\n"
    EACH_PAIR("stp") ".cfi_rel_offset x30,72\n"
    "mov x0,x9\nmov x1,x30\nmov x2,sp\nldr x16,[x9]\nblr x16\nmov x16,x0\n"
    EACH_PAIR("ldp") ".cfi_restore x30\n"
    "add sp,sp,208\n.cfi_adjust_cfa_offset -208\nbr x16\n"));
#endif
/* clang-format on */
