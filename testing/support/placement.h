/* Moves test matrices to the kinds of memory that Scalift takes, and back. */
#ifndef SCALIFT_TESTING_PLACEMENT_H
#define SCALIFT_TESTING_PLACEMENT_H

#include "matrix.h"

#include "api/scalift.h"

#include <string.h>

/* Managed memory is plain device memory on the host back end. */
typedef enum { IN_MALLOC, IN_SHARED, IN_DEVICE_MEMORY, IN_MANAGED, PLACES } place;

/* Made at the first use. */
scalift_handle *test_handle(void);

bool backend_has_block_scales(void);

#define MUST_SUCCEED(call) EXPECT((call) == SCALIFT_SUCCESS, "%s", scalift_last_error())
#define EXPECT_FAILURE(status, words, call)                                                    \
    EXPECT((call) == (status) && strstr(scalift_last_error(), words), "line %d: %s", __LINE__, \
           scalift_last_error())
#define EXPECT_INVALID(words, call) EXPECT_FAILURE(SCALIFT_INVALID_VALUE, words, call)
#define EXPECT_UNSUPPORTED(words, call) EXPECT_FAILURE(SCALIFT_NOT_SUPPORTED, words, call)

/* Returns the old data, for bring_back. */
char *move_to(test_matrix *a, place where);
void bring_back(test_matrix *a, char *old_data);

/* The same for a trial's three operands, with SCALIFT_DEVICE_POINTERS on meanwhile. */
extern place operand_places[3];
void move_operands(test_matrix *operands);
void fetch_operands(test_matrix *operands);

#endif
