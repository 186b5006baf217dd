/* Opening an object inside dl_iterate_phdr could deadlock in the loader, so each pass only describes one. */
#include "support/loaded.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* For the object that holds `address` or, where that is NULL, the one after `objects_to_skip`. Those whose
 * names do not start with `name_start` do not count. */
typedef struct {
    const void *address;
    const char *name_start;
    int objects_to_skip;
    loaded_object *found;
} object_search;

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)sysconf(_SC_PAGESIZE);
}

static int describe(struct dl_phdr_info *info, size_t size, void *state)
{
    (void)size;
    object_search *search = state;
    if (search->name_start &&
        strncmp(basename(info->dlpi_name), search->name_start, strlen(search->name_start)) != 0)
        return 0;
    loaded_object object = {.start = UINTPTR_MAX};
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        uintptr_t start = info->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD) {
            object.start = start < object.start ? start : object.start;
            object.end = end > object.end ? end : object.end;
        } else if (segment->p_type == PT_GNU_RELRO) {
            object.relro_start = page_of(start);
            object.relro_end = page_of(end);
        }
    }
    if (search->address ? !object_holds(&object, search->address) : search->objects_to_skip-- > 0)
        return 0;
    size_t path_bytes = strlen(info->dlpi_name) + 1;
    search->found = malloc(sizeof object + path_bytes);
    if (search->found) {
        *search->found = object;
        memcpy(search->found->path, info->dlpi_name, path_bytes);
    }
    return 1;
}

/* For free() and dlclose(). Its handle is NULL if it cannot be opened. */
static loaded_object *open_object(object_search search)
{
    dl_iterate_phdr(describe, &search);
    if (search.found)
        search.found->handle =
            dlopen(*search.found->path ? search.found->path : NULL, RTLD_LAZY | RTLD_NOLOAD);
    return search.found;
}

const loaded_object *object_at(const void *address)
{
    static const loaded_object *_Atomic known;
    for (const loaded_object *object = known; object; object = object->next)
        if (object_holds(object, address))
            return object;
    loaded_object *object = address ? open_object((object_search){address}) : NULL;
    if (!object || !object->handle) {
        free(object);
        return NULL;
    }
    object->next = known;
    while (!atomic_compare_exchange_weak(&known, &object->next, object))
        continue;
    return object;
}

const loaded_object *object_named(const char *start, int number)
{
    object_search search = {.name_start = start, .objects_to_skip = number};
    dl_iterate_phdr(describe, &search);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
    const loaded_object *object = search.found ? object_at((const void *)search.found->start) : NULL;
    free(search.found);
    return object;
}

static int count_loads(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = info->dlpi_adds;
    return 1;
}

uint64_t objects_ever_loaded(void)
{
    uint64_t count = 0;
    dl_iterate_phdr(count_loads, &count);
    return count;
}

void *object_symbol(const loaded_object *object, const char *name)
{
    void *address = dlsym(object->handle, name);
    return object_holds(object, address) ? address : NULL;
}

bool object_patch(const loaded_object *object, void **slot, void *value)
{
    bool is_protected = (uintptr_t)slot >= object->relro_start && (uintptr_t)slot < object->relro_end;
    char *page = (char *)slot - ((uintptr_t)slot - page_of((uintptr_t)slot));
    if (is_protected && mprotect(page, 1, PROT_READ | PROT_WRITE))
        return false;
    *slot = value;
    return !is_protected || mprotect(page, 1, PROT_READ) == 0;
}

bool is_foreign(const void *address)
{
    static const char inside = 0;
    const loaded_object *self = object_at(&inside);
    return address && !(self && object_holds(self, address));
}

void *search_loaded_objects(const char *name)
{
    void *found = NULL;
    loaded_object *object;
    for (int index = 0; !found && (object = open_object((object_search){.objects_to_skip = index}));
         index++) {
        void *address = object->handle ? dlsym(object->handle, name) : NULL;
        found = is_foreign(address) && object_at(address) ? address : NULL;
        if (object->handle)
            dlclose(object->handle);
        free(object);
    }
    return found;
}
