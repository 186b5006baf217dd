#include "support/bypass.h"

#include "support/arithmetic.h"

#include <link.h>
#include <string.h>

/* A library is known by its file's name or, inside the program, by a text that survives stripping. */
static const struct {
    const char *file, *text, *note;
} libraries[] = {
    {"/libelpa", NULL,
     "ELPA is loaded, but none of its calls came here. If the program uses it, link Scalift ahead of ELPA or "
     "use "
     "scalift-run; calls from Fortran also need an ELPA that gfortran built."},
    {NULL, "ELPA: Error API version",
     "ELPA is linked statically into the program, so its calls pass Scalift by. Link a shared ELPA, or "
     "choose "
     "ScaLAPACK's eigensolver in the program's input."},
    {"/libelsi", "elsi_solve_elpa_real",
     "the program has ELSI, whose own copy of ELPA passes Scalift by. Build ELSI with an external, shared "
     "ELPA, or "
     "choose ScaLAPACK's eigensolver in the program's input."},
    {"/libDLAF", "dlaf:print-config",
     "the program has DLA-Future, whose calls pass Scalift by. If it uses that, choose ELPA or ScaLAPACK in "
     "its "
     "input."},
#ifndef SCALIFT_WRAP
    {NULL, "BLACS ERROR '",
     "ScaLAPACK is linked statically into the program, so preloading cannot reach its calls. Relink with "
     "scalift-wrap, or with a shared ScaLAPACK."},
#endif
};

enum { SHARED_ELPA };
_Static_assert(COUNT_OF(libraries) <= MOST_BYPASSES, "each may get a note");

/* The static archive brings the table above into the program, and that does not count. */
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

static int examine(struct dl_phdr_info *object, size_t size, void *state)
{
    (void)size;
    bool *is_present = state;
    for (int i = 0; i < COUNT_OF(libraries); i++)
        if (*object->dlpi_name)
            is_present[i] |= libraries[i].file && strstr(object->dlpi_name, libraries[i].file);
        else
            is_present[i] |= libraries[i].text && has_constant(object, libraries[i].text);
    return 0;
}

int find_bypasses(bool has_seen_elpa, const char *notes[MOST_BYPASSES])
{
    bool is_present[COUNT_OF(libraries)] = {0};
    dl_iterate_phdr(examine, is_present);
    is_present[SHARED_ELPA] &= !has_seen_elpa;
    int count = 0;
    for (int i = 0; i < COUNT_OF(libraries); i++)
        if (is_present[i])
            notes[count++] = libraries[i].note;
    return count;
}

static int look_for_own_table(struct dl_phdr_info *program, size_t size, void *found)
{
    (void)size;
    *(bool *)found = has_constant(program, libraries[SHARED_ELPA].note);
    return 1;
}

bool program_embeds_scalift(void)
{
    bool found = false;
    dl_iterate_phdr(look_for_own_table, &found);
    return found;
}
