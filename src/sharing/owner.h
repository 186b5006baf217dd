/* The process that holds a device's context carries out the orders of its guests. Each guest has a thread
 * there, with queues and memory of its own, so guests overlap and need nothing of the program's threads. */
#ifndef SCALIFT_OWNER_H
#define SCALIFT_OWNER_H

#include "sharing/rendezvous.h"

/* The variant is a value of the SCALIFT_BACKEND setting. */
service owner_serve;

/* Whether any guest has a device open in this process. */
bool owner_has_guests(void);

/* Before the process ends. Returns when the guests' calls have finished; later ones find a new owner. */
void owner_resign(void);

#endif
