/* A loaded ELPA. Scalift is built without its headers, and finds all of it by name. */
#ifndef SCALIFT_ELPA_LIBRARY_H
#define SCALIFT_ELPA_LIBRARY_H

#include "interpose/next.h"

#include <stddef.h>

/* gfortran's name for a procedure of ELPA's handles starts so. */
#define PROCEDURE_PREFIX "__elpa_impl_MOD_elpa_"

enum { ELPA_OK = 0, ELPA_ERROR = -1 };

/* How gfortran passes a handle. `data` is what C's functions take. */
typedef struct {
    void *data, *table;
} fortran_handle;

typedef struct {
    const char *name;
    int value;
} elpa_default;

typedef struct elpa_library {
    const loaded_object *object;
    const char *objection; /* why none of its calls can be served, or NULL */
    bool has_single;       /* precision; without, its routines for that only report an error */
    void **table;          /* of the procedures that Fortran's calls go through, or NULL */
    int table_length;
    void (*get_integer)(void *handle, const char *name, int *value, int *error);
    int (*is_set)(const fortran_handle *handle, const char *name, size_t length);
    int (*requested_api)(void);
    elpa_default unknown[64]; /* options that are not known to be harmless */
    int unknown_count;
    const struct elpa_library *next;
} elpa_library;

/* The one that holds the address. NULL only if no object does, or there is no memory. */
const elpa_library *elpa_library_at(const void *address);

/* Its objection, or one to the version that the program gave to elpa_init. */
const char *elpa_objection(const elpa_library *elpa);

/* Its procedure for a routine, such as "cholesky", and a suffix, such as "_d"; or NULL. */
any_function *elpa_procedure(const elpa_library *elpa, const char *routine, const char *suffix);

/* Where the linker has bound the table to ELPA's own procedure, puts `ours` in its place. */
void elpa_redirect(const elpa_library *elpa, any_function *own, any_function *ours);

/* `absent` if this ELPA has no such option. */
int elpa_option(const elpa_library *elpa, void *handle, const char *name, int absent);
bool elpa_has_set(const elpa_library *elpa, void *handle, const char *name);

#endif
