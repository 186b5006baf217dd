/* The order of one device's operations. Each lane finishes its own in order, and an operation also waits for
 * the earlier ones of other lanes that write what it touches, or read what it writes. */
#ifndef SCALIFT_SCHEDULE_H
#define SCALIFT_SCHEDULE_H

#include "runtime/region.h"

typedef enum { LANE_UP, LANE_DOWN, LANE_COMPUTE, LANE_PRIORITY, LANE_COMM, LANE_COUNT } lane_id;

/* The most unfinished operations of a lane. */
enum { WINDOW = 128 };

/* What one operation touches. Only tasks that bypass the schedule have more operands than this holds. */
typedef struct {
    int count;
    region regions[6];
} footprint;

void footprint_add(footprint *f, region r);
footprint footprint_of_task(const task *work);

typedef struct {
    footprint touches;
    int64_t after[LANE_COUNT]; /* how many operations of each lane must be done first */
} scheduled;

typedef struct {
    int64_t recorded[LANE_COUNT], done[LANE_COUNT];
    scheduled entries[LANE_COUNT][WINDOW];
} schedule;

static inline int64_t schedule_unfinished(const schedule *s, lane_id lane)
{
    return s->recorded[lane] - s->done[lane];
}

/* The lane has room. Returns the operation's number in it. */
int64_t schedule_record(schedule *s, lane_id lane, const footprint *touches);

bool schedule_allows(const schedule *s, lane_id lane, int64_t number);

#endif
