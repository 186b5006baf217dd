#ifndef SCALIFT_TESTING_LATE_OWNER_H
#define SCALIFT_TESTING_LATE_OWNER_H

/* Collective, and before any other call. The job's last rank then leads its teams, and other teams are led by
 * their first. */
void make_last_rank_the_owner(void);

#endif
