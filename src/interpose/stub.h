/* An exported name that keeps all of its caller's arguments, whatever they are. It asks a function where the
 * call should go, and jumps there. STUBS_EXIST is defined on the processors for which there are such names.
 */
#ifndef SCALIFT_STUB_H
#define SCALIFT_STUB_H

#include "interpose/next.h"

#if defined(__x86_64__)
#define STUBS_EXIST
#define STUB_CODE(data) "endbr64\nleaq " data "(%rip),%r11\njmp dispatch_stub\n"
enum { WORDS_IN_REGISTERS = 6 };
#elif defined(__aarch64__)
#define STUBS_EXIST
#define STUB_CODE(data) "hint 34\nadrp x9," data "\nadd x9,x9,:lo12:" data "\nb dispatch_stub\n"
enum { WORDS_IN_REGISTERS = 8 };
#else
enum { WORDS_IN_REGISTERS };
#endif

/* The arguments of a call, as a stub has saved them. */
typedef struct stub_frame {
    uintptr_t registers[10];
    double vectors[7][2]; /* a float or double is at the start of each */
    uintptr_t others[2];
    uintptr_t stack[];
} stub_frame;

/* The integer or address with that number among its kind. */
static inline uintptr_t frame_word(const stub_frame *frame, int number)
{
    return number < WORDS_IN_REGISTERS ? frame->registers[number] : frame->stack[number - WORDS_IN_REGISTERS];
}

/* A stub's data begin with one of these, which gets their address. */
typedef any_function *stub_guide(void *data, const void *caller, const stub_frame *frame);

#define ASSEMBLY_FUNCTION(name, code)                                                  \
    ".pushsection .text\n.globl " name "\n.type " name ",%function\n.p2align 4\n" name \
    ":\n.cfi_startproc\n" code ".cfi_endproc\n.size " name ",.-" name "\n.popsection"

/* Both are strings. The data must be declared STUB_DATA. */
#define DEFINE_STUB(name, data) __asm__(ASSEMBLY_FUNCTION(name, STUB_CODE(data)));
#define STUB_DATA __attribute__((used, visibility("hidden")))

#endif
