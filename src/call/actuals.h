/* What a Fortran compiler knows of a native call's actual arguments: their types and lengths. The module
 * notes them before the call, and each is checked where the call finds out what it needs of it. */
#ifndef SCALIFT_ACTUALS_H
#define SCALIFT_ACTUALS_H

#include "call/call.h"

enum { FORTRAN_RANKS = 15, UNKNOWN_LENGTH = -1 };

typedef enum {
    CATEGORY_UNKNOWN, /* a derived type, characters, or a type that the compiler has lost */
    CATEGORY_INTEGER,
    CATEGORY_LOGICAL,
    CATEGORY_REAL,
    CATEGORY_COMPLEX,
    CATEGORY_BFLOAT,
    CATEGORY_POINTER
} type_category;

/* A scalar or an array, whichever compiler described it. */
typedef struct {
    char *data;
    type_category category;
    int64_t element_bytes; /* 0 if that is not known */
    bool is_assumed_size;  /* so the last extent means nothing */
    int rank;
    int64_t extents[FORTRAN_RANKS], byte_strides[FORTRAN_RANKS];
} fortran_object;

/* fortran/module.f90.in has the same list. */
typedef enum {
    AS_SCALAR,
    AS_MATRIX,         /* of a routine that is generic over the precisions; it may have no gaps */
    AS_OPERAND,        /* of a routine that takes any type */
    AS_VECTOR_OPERAND, /* likewise, and real numbers may stand for complex ones or the reverse */
    AS_LIST,           /* this and the later ones have lengths that follow from the other arguments */
    AS_WHOLE_LIST,     /* for which an array's element cannot stand */
    AS_PIVOTS,         /* likewise, and C gets them in 64 bits */
    AS_BYTES,
    AS_DESCRIPTOR
} actual_role;

typedef struct actual {
    struct actual *earlier;
    char name[16];
    actual_role role;
    bool is_written;
    fortran_object given;
    int64_t length; /* in its own elements */
    int64_t needed; /* of a list */
    bool is_checked;
    void *data;  /* what the call gets: the object itself, or a copy */
    fault fault; /* which counts only if the call uses it */
} actual;

/* This thread's notes are a stack, since the logger's callback may make calls of its own. */
void actuals_push(actual *x);
actual *actuals_pop(void);

/* These find no fault with an argument that was not noted, as in a call from C. The first says whether the
 * scalar may be read or written as that type. */
bool require_actual_scalar(call *c, const char *name, element_type type, const void *address);
void require_actual_lists(call *c);

/* For `count` windows like `first`, which lie `stride` elements apart. */
void require_actual_array(call *c, const char *name, const view *first, int64_t stride, int64_t count);

#endif
