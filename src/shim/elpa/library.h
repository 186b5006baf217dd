/* A loaded ELPA: a shared library, or part of the program or of another library. Scalift is built without its
 * headers, and finds all of it by name. */
#ifndef SCALIFT_ELPA_LIBRARY_H
#define SCALIFT_ELPA_LIBRARY_H

#include "interpose/next.h"
#include "shim/elpa/image.h"

enum { ELPA_OK = 0, ELPA_ERROR = -1 };

/* ELPA reads each option from the environment variable of its name with this prefix, whenever it needs it. */
#define FORCE_PREFIX "ELPA_FORCE_"

typedef struct {
    const char *name;
    int value;
} elpa_default;

/* How a Fortran compiler names and passes things. A handle comes as the address of some words, of which the
 * first is what C's functions take. */
typedef struct {
    const char *procedure; /* the format of a name, from the module's and the procedure's own */
    const char *table;     /* of the procedures that calls on a handle go through */
    const char *type;      /* the symbol to which one of a handle's words points */
    int type_word;
} fortran_compiler;

extern const fortran_compiler *const gfortran;

/* C's take no length. */
typedef void option_getter(void *handle, const char *name, void *value, int *error, size_t length);
typedef enum { OPTION_INTEGER, OPTION_FLOAT, OPTION_DOUBLE, OPTION_TYPES } option_type;

typedef struct elpa_library {
    image image;
    const char *_Atomic objection;    /* why none of its calls can be served, or NULL */
    bool is_untested;                 /* its release, on this rank alone */
    bool has_single;                  /* precision; without, its routines for that only report an error */
    const fortran_compiler *compiler; /* NULL for one that is not known */
    symbol table;
    void *type;
    option_getter *getters[2][OPTION_TYPES]; /* Fortran's, and then C's */
    elpa_default unknown[64];                /* options that are not known to be harmless */
    int unknown_count;
    _Atomic bool is_adopted;       /* its calls have been redirected, where that is possible */
    _Atomic bool keeps_calls;      /* some of them could not be */
    _Atomic bool was_started_here; /* by way of our elpa_init */
    struct elpa_library *next;
} elpa_library;

/* The one that holds the address. NULL only if no object does, or there is no memory. */
elpa_library *elpa_library_at(const void *address);

/* The one that made a handle which comes from Fortran. */
const elpa_library *elpa_library_of(void *const *handle);

/* Whether it has ELPA's names. It may be a stripped one, or no ELPA at all. */
bool elpa_has_names(const elpa_library *elpa);

/* Its Fortran procedure, or its C function, for a routine such as "cholesky" and a suffix such as "_d". */
symbol elpa_procedure(const elpa_library *elpa, const char *routine, const char *suffix, bool is_for_c);

/* Puts `ours` in the place of ELPA's own procedure, if one slot of the table holds that. False if the table
 * still has it. */
bool elpa_redirect(const elpa_library *elpa, symbol own, any_function *ours);

/* A handle, as a call has passed it. */
typedef struct {
    const elpa_library *library;
    void *word;
    bool is_from_c; /* which also passes letters and integers by value */
} elpa_handle;

/* `absent` if this ELPA has no such option. */
int elpa_option(elpa_handle handle, const char *name, int absent);
double elpa_real_option(elpa_handle handle, const char *name, option_type type, double absent);

#endif
