/* What this process's calls have taken, in either library. It corrects the formulas for later ones. */
#ifndef SCALIFT_HISTORY_H
#define SCALIFT_HISTORY_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { FORWARDED, SERVED, PATHS } call_path;

/* Calls that should take alike, in proportion to their formulas. */
typedef struct {
    uint64_t family; /* the routine and the grid's shape */
    uint64_t member; /* the options, the block sizes, and each size to within a factor of two */
    double formula[PATHS];
} call_class;

typedef struct {
    double seconds[PATHS];
    bool is_settled; /* forwarding it would be no experiment */
} forecast;

/* The path with the lesser time is the one to take. Once one path has been measured, the other gets the
 * benefit of the doubt until it has been too, so that a close call is tried both ways. */
forecast history_forecast(const call_class *class);

void history_record(const call_class *class, call_path path, double seconds);

#endif
