/* Makes a call that has ScaLAPACK's arguments through the native interface, and expects success. */
#ifndef SCALIFT_TESTING_BRIDGE_H
#define SCALIFT_TESTING_BRIDGE_H

#include "harness.h"

bool has_native_form(const char *routine);

/* For call_another_way. */
void call_natively(element_type type, const char *name, void *const arguments[MAX_ARGUMENTS]);

#endif
