/* Whether an ELPA is of a release whose routines are known here. It has no call that says which it is. */
#ifndef SCALIFT_ELPA_RELEASE_H
#define SCALIFT_ELPA_RELEASE_H

#include "shim/elpa/image.h"

/* The versions that elpa_init takes in 2020.05, and in 2026.02. */
enum { OLDEST_API = 20200417, NEWEST_API = 20260202 };

typedef enum { RELEASE_IS_KNOWN, RELEASE_IS_UNKNOWN, RELEASE_IS_UNTESTED } release_kind;

/* Whether the object is ELPA's own shared library, by its file's name. */
bool is_shared_elpa(const loaded_object *object);

/* RELEASE_IS_UNTESTED if this process has lacked the means to find out. */
release_kind elpa_release(const image *x);

#endif
