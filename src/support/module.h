/* Parts of the library that bring in large dependencies are modules, which lie in its folder. */
#ifndef SCALIFT_MODULE_H
#define SCALIFT_MODULE_H

/* Loads libscalift-<name>.so for good. On NULL, dlerror says why. */
void *module_symbol(const char *name, const char *symbol);

#endif
