#include "interpose/spelling.h"

any_function *spelling_target(spelling *s, const void *caller)
{
#ifdef SCALIFT_WRAP
    (void)caller;
    any_function *namesake = s->namesake.linked;
    return namesake && namesake != s->next->linked ? namesake : s->routine;
#else
    static _Thread_local any_function *last_namesake;
    static _Thread_local bool was_scalapacks;
    any_function *namesake = next_for_caller(&s->namesake, caller);
    if (namesake && namesake != last_namesake) {
        was_scalapacks = is_scalapack(object_at(address_of(namesake)));
        last_namesake = namesake;
    }
    return namesake && !was_scalapacks ? namesake : s->routine;
#endif
}

/* Saves the registers that carry arguments around spelling_target, and leaves the stack as the caller made
 * it. */
/* clang-format off */
#if defined(__x86_64__)
#define EACH_REGISTER(move, move_vector) \
    move("%rdi", 0) move("%rsi", 8) move("%rdx", 16) move("%rcx", 24) move("%r8", 32) move("%r9", 40) \
    move("%rax", 48) move_vector("%xmm0", 64) move_vector("%xmm1", 80) move_vector("%xmm2", 96) \
    move_vector("%xmm3", 112) move_vector("%xmm4", 128) move_vector("%xmm5", 144) move_vector("%xmm6", 160) \
    move_vector("%xmm7", 176)
#define SAVE(name, offset) "movq " name "," #offset "(%rsp)\n"
#define SAVE_VECTOR(name, offset) "movups " name "," #offset "(%rsp)\n"
#define LOAD(name, offset) "movq " #offset "(%rsp)," name "\n"
#define LOAD_VECTOR(name, offset) "movups " #offset "(%rsp)," name "\n"
__asm__(".hidden dispatch_spelling\n" ASSEMBLY_FUNCTION("dispatch_spelling",
    "subq $200,%rsp\n.cfi_adjust_cfa_offset 200\n"
    EACH_REGISTER(SAVE, SAVE_VECTOR)
    "movq %r11,%rdi\nmovq 200(%rsp),%rsi\ncall spelling_target\nmovq %rax,%r11\n"
    EACH_REGISTER(LOAD, LOAD_VECTOR)
    "addq $200,%rsp\n.cfi_adjust_cfa_offset -200\njmp *%r11\n"));
#elif defined(__aarch64__)
#define EACH_PAIR(move) \
    move " x0,x1,[sp]\n" move " x2,x3,[sp,16]\n" move " x4,x5,[sp,32]\n" move " x6,x7,[sp,48]\n" \
    move " x8,x30,[sp,64]\n" move " q0,q1,[sp,80]\n" move " q2,q3,[sp,112]\n" move " q4,q5,[sp,144]\n" \
    move " q6,q7,[sp,176]\n"
__asm__(".hidden dispatch_spelling\n" ASSEMBLY_FUNCTION("dispatch_spelling",
    "sub sp,sp,208\n.cfi_adjust_cfa_offset 208\n"
    EACH_PAIR("stp") ".cfi_rel_offset x30,72\n"
    "mov x0,x9\nmov x1,x30\nbl spelling_target\nmov x16,x0\n"
    EACH_PAIR("ldp") ".cfi_restore x30\n"
    "add sp,sp,208\n.cfi_adjust_cfa_offset -208\nbr x16\n"));
#endif
/* clang-format on */
