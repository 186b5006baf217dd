#include "support/bypass.h"

#include <link.h>
#include <stdatomic.h>
#include <string.h>

static const char note_on_static_scalapack[] =
    "ScaLAPACK is linked statically into the program, so any calls to it pass Scalift by. Relink with "
    "scalift-wrap, or with a shared ScaLAPACK.";

static const char *_Atomic note_on_elpa;

void bypass_note_elpa(const char *note)
{
    if (note)
        note_on_elpa = note;
}

/* The static archive brings our own texts into the program, and that does not count. */
static bool contains(const char *start, size_t bytes, const char *text)
{
    const char *found = memmem(start, bytes, text, strlen(text));
    if (found != text)
        return found;
    return memmem(found + 1, bytes - (size_t)(found + 1 - start), text, strlen(text));
}

static bool has_constant(const struct dl_phdr_info *object, const char *text)
{
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
            contains((const char *)(object->dlpi_addr + segment->p_vaddr), segment->p_filesz, text))
            return true;
    return false;
}

static int look_in_program(struct dl_phdr_info *program, size_t size, void *text)
{
    (void)size;
    return has_constant(program, *(const char **)text) ? 1 : -1;
}

static bool program_has(const char *text)
{
    return dl_iterate_phdr(look_in_program, &text) == 1;
}

int find_bypasses(const char *notes[MOST_BYPASSES])
{
    int count = 0;
    if (note_on_elpa)
        notes[count++] = note_on_elpa;
#ifndef SCALIFT_WRAP
    if (program_has("BLACS ERROR '"))
        notes[count++] = note_on_static_scalapack;
#endif
    return count;
}

bool program_embeds_scalift(void)
{
    return program_has(note_on_static_scalapack);
}
