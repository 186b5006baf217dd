/* What a loaded object holds beyond its exported names. */
#ifndef SCALIFT_ELPA_IMAGE_H
#define SCALIFT_ELPA_IMAGE_H

#include "support/loaded.h"

#include <link.h>

typedef struct {
    void *address;
    size_t bytes;
} symbol;

typedef struct listed_symbol listed_symbol;

typedef struct {
    const loaded_object *object;
    struct dl_phdr_info segments;
    listed_symbol *listed; /* from the file's symbol table */
} image;

/* An address in each object that has this name among its dynamic symbols. Returns how many there are. */
int find_objects_naming(const char *name, const void **found, int most);

image image_of(const loaded_object *object);

/* Reads the names with that part from the symbol table of the object's file, unless that has been stripped
 * or replaced. */
void image_read_symbols(image *x, const char *part);

/* One that the object exports, or that has been read. Its address is NULL if there is none. */
symbol image_symbol(const image *x, const char *name);

/* The first place in its constants, from `from` on, that holds the text; or NULL. */
const char *image_text(const image *x, const char *text, const char *from);

/* Sends the object's own calls of a function that it imports to another. */
void image_replace_import(const image *x, const char *name, void *replacement);

/* Makes one of its functions jump to another for good, where the processor and the system allow that. */
bool image_replace_function(symbol function, void *replacement);

#endif
