/* The shared objects of this process. */
#ifndef SCALIFT_LOADED_H
#define SCALIFT_LOADED_H

#include <stdbool.h>
#include <stdint.h>

typedef struct loaded_object {
    uintptr_t start, end;
    uintptr_t relro_start, relro_end; /* what the loader has made read-only after relocating it */
    void *handle;
    const struct loaded_object *next;
    char path[]; /* empty for the program */
} loaded_object;

/* The object that holds the address, or NULL. It stays loaded from then on. Quick after the first time. */
const loaded_object *object_at(const void *address);

/* The object with that number among those whose file's name starts so, or NULL. It stays loaded too. */
const loaded_object *object_named(const char *start, int number);

/* It grows whenever an object is loaded. Quick, and does not wait for another thread's dlopen. */
uint64_t objects_ever_loaded(void);

static inline bool object_holds(const loaded_object *object, const void *address)
{
    return (uintptr_t)address >= object->start && (uintptr_t)address < object->end;
}

/* A symbol that the object itself defines, or NULL. */
void *object_symbol(const loaded_object *object, const char *name);

/* Replaces a pointer in the object's data, which may be read-only. */
bool object_patch(const loaded_object *object, void **slot, void *value);

/* Whether the address lies outside the object that holds this library. NULL does not. */
bool is_foreign(const void *address);

/* The first foreign definition that any object can see, also one that was loaded privately; or NULL. */
void *search_loaded_objects(const char *name);

#endif
