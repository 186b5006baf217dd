/* A program that reaches its MPI only through ScaLAPACK is given this library's MPI, which the loader finds
 * first. If their families differ it would crash before any call comes here, so it starts again without the
 * library, before its own code has run. */
#include "support/launcher.h"
#include "support/log.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#ifdef OPEN_MPI
#define NAME_IN_OTHER_FAMILY "MPIR_Dup_fn"
#else
#define NAME_IN_OTHER_FAMILY "OMPI_C_MPI_COMM_DUP_FN"
#endif

/* The link map of the object that holds the address, or NULL. */
static const struct link_map *owner_of(const void *address)
{
    void *map = NULL;
    return address && dladdr1(address, &(Dl_info){0}, &map, RTLD_DL_LINKMAP) ? map : NULL;
}

static bool names_object(const char *name, const struct link_map *object)
{
    void *handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD), *map = NULL;
    bool is_it = handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && map == object;
    if (handle)
        dlclose(handle);
    return is_it;
}

static bool program_links_to(const struct link_map *object)
{
    const ElfW(Dyn) *first = _r_debug.r_map->l_ld;
    const char *names = NULL;
    for (const ElfW(Dyn) *entry = first; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB)
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
            names = (const char *)entry->d_un.d_ptr;
    for (const ElfW(Dyn) *entry = first; names && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && names_object(names + entry->d_un.d_val, object))
            return true;
    return false;
}

/* False if the object was not preloaded. */
static bool stop_preloading(const struct link_map *object)
{
    const char *given = getenv("LD_PRELOAD");
    char *names = given ? strdup(given) : NULL, *others = given ? calloc(strlen(given) + 1, 1) : NULL;
    bool was_listed = false;
    char *rest = names, *end = others;
    for (const char *name; others && (name = strsep(&rest, ": "));)
        if (*name && names_object(name, object))
            was_listed = true;
        else if (*name)
            end = stpcpy(stpcpy(end, end == others ? "" : ":"), name);
    bool has_stopped = was_listed && setenv("LD_PRELOAD", others, true) == 0;
    free(names);
    free(others);
    return has_stopped;
}

/* glibc gives a constructor the program's arguments. Without AT_BASE, the loader itself was the command. */
__attribute__((constructor)) static void give_way_to_hidden_mpi(int argc, char **argv)
{
    static const char inside = 0;
    const struct link_map *other = owner_of(dlsym(RTLD_DEFAULT, NAME_IN_OTHER_FAMILY));
    const struct link_map *used = other ? owner_of(dlsym(RTLD_DEFAULT, "PMPI_Init")) : NULL;
    if (!used || used == other || program_links_to(used))
        return;
    char program[PATH_MAX];
    bool restarts = argc > 0 && getauxval(AT_BASE) && realpath("/proc/self/exe", program) &&
                    stop_preloading(owner_of(&inside));
    if (launcher_rank() <= 0)
        log_line("warning: %s, because it needs another MPI, %s, which %s hides. Build Scalift with the "
                 "program's mpicc.",
                 restarts ? "the program runs without Scalift" : "the program is likely to crash",
                 other->l_name, used->l_name);
    if (restarts)
        execv(program, argv);
}
