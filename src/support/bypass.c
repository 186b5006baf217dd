#include "support/bypass.h"

#include "support/arithmetic.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

/* A library is known by its file's name or, inside the program, by a text that survives stripping. Whether
 * the program has used it cannot be seen. */
static const struct {
    const char *file, *text;
    bool is_eigensolver;
    const char *note;
} libraries[] = {
    {NULL, "ELPA: Error API version", true,
     "ELPA is linked statically into the program, so any calls to it pass Scalift by. Link a shared ELPA, or "
     "choose ScaLAPACK's eigensolver in the program's input."},
    {"/libelsi", "elsi_solve_elpa_real", true,
     "the program has ELSI, and any calls to its own copy of ELPA pass Scalift by. Build ELSI with an "
     "external, "
     "shared ELPA, or choose ScaLAPACK's eigensolver in the program's input."},
    {"/libDLAF", "dlaf:print-config", true,
     "the program has DLA-Future, whose calls pass Scalift by. If it uses that, choose ELPA or ScaLAPACK in "
     "its input."},
#ifndef SCALIFT_WRAP
    {NULL, "BLACS ERROR '", false,
     "ScaLAPACK is linked statically into the program, so preloading cannot reach its calls. Relink with "
     "scalift-wrap, or with a shared ScaLAPACK."},
#endif
};

enum { STATIC_ELPA };
_Static_assert(COUNT_OF(libraries) + 1 <= MOST_BYPASSES, "each may get a note, and a shared ELPA too");

static atomic_bool has_started_elpa, misses_fortran, has_seen_eigenproblem;

void bypass_note_elpa_start(bool sees_its_fortran)
{
    has_started_elpa = true;
    misses_fortran |= !sees_its_fortran;
}

void bypass_note_eigenproblem(void)
{
    has_seen_eigenproblem = true;
}

static bool elpa_was_started_elsewhere(void)
{
    int (*status_of_start)(void);
    *(void **)&status_of_start = dlsym(RTLD_DEFAULT, "__elpa_api_MOD_elpa_initialized");
    return !has_started_elpa && status_of_start && status_of_start() == 0;
}

static const char *note_on_shared_elpa(void)
{
    if (elpa_was_started_elsewhere())
        return "ELPA comes ahead of Scalift in the program, so its calls have passed Scalift by. Link "
               "Scalift "
               "ahead of ELPA, or use scalift-run.";
    if (misses_fortran && !has_seen_eigenproblem)
        return "ELPA was started, but gfortran did not build it, so any calls to it from Fortran pass "
               "Scalift "
               "by. Choose ScaLAPACK's eigensolver in the program's input.";
    return NULL;
}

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

/* A program whose eigenproblems came here has no need of advice on its other solvers. */
int find_bypasses(const char *notes[MOST_BYPASSES])
{
    bool is_present[COUNT_OF(libraries)] = {0};
    dl_iterate_phdr(examine, is_present);
    notes[0] = is_present[STATIC_ELPA] ? NULL : note_on_shared_elpa();
    int count = notes[0] != NULL;
    for (int i = 0; i < COUNT_OF(libraries); i++)
        if (is_present[i] && !(libraries[i].is_eigensolver && has_seen_eigenproblem))
            notes[count++] = libraries[i].note;
    return count;
}

static int look_for_own_table(struct dl_phdr_info *program, size_t size, void *found)
{
    (void)size;
    *(bool *)found = has_constant(program, libraries[STATIC_ELPA].note);
    return 1;
}

bool program_embeds_scalift(void)
{
    bool found = false;
    dl_iterate_phdr(look_for_own_table, &found);
    return found;
}
