/* ELPA's options that change what a call means. */
#ifndef SCALIFT_ELPA_OPTIONS_H
#define SCALIFT_ELPA_OPTIONS_H

#include "shim/elpa/library.h"

/* Asks the library which options it has beyond those that are known here. */
void elpa_list_unknown_options(elpa_library *elpa);

/* The name of one with which only ELPA can serve the handle's calls, or NULL. */
const char *elpa_unserved_option(const elpa_library *elpa, void *handle);

#endif
