/* ELPA's options that change what a call means. */
#ifndef SCALIFT_ELPA_OPTIONS_H
#define SCALIFT_ELPA_OPTIONS_H

#include "shim/elpa/library.h"

/* Asks the library which options it has beyond those that are known here. Returns an objection, or NULL. */
const char *elpa_list_unknown_options(elpa_library *elpa);

/* The name of one with which only ELPA can serve the handle's calls, or NULL. */
const char *elpa_unserved_option(elpa_handle handle);

#endif
