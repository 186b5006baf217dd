/* Parts of the library that bring in large dependencies are modules, which lie in its folder. */
#ifndef SCALIFT_MODULE_H
#define SCALIFT_MODULE_H

/* Loads libscalift-<name>.so until it is unloaded as often. On NULL, dlerror says why. */
void *module_symbol(const char *name, const char *symbol);
void module_unload(const char *name);

/* For libscalift-blas. Loads libscalift itself in the same way, unless the program has it already. */
void *main_library_symbol(const char *symbol);

#endif
