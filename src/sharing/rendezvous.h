/* How the processes of a job on one node find the one among them that provides something, without MPI.
 *
 * The provider listens on a name in Linux's abstract namespace, which leaves no file and ends with its
 * process. Each side accepts only a peer of the same user and job. */
#ifndef SCALIFT_RENDEZVOUS_H
#define SCALIFT_RENDEZVOUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NO_CONNECTION = -1 };

/* Runs on a thread of its own for each connection, which is closed afterwards. */
typedef void service(int connection, int64_t variant);

typedef struct {
    uint64_t name;
    service *serve;
    int64_t variant;
} topic;

/* Whether this process may have peers at all. */
bool rendezvous_is_possible(void);

/* A connection to the topic's provider. If there is none, this process becomes the provider, if it is a rank.
 * The result is NO_CONNECTION whenever this process must provide for itself. */
int rendezvous_find_or_provide(topic t);

/* The halves of that. */
int rendezvous_find(topic t);
bool rendezvous_provide(topic t);

bool rendezvous_is_provided_here(topic t);

/* Gives up this process's topics, so that others can provide them. Its connections stay. */
void rendezvous_withdraw(void);

/* These two move all of the bytes, or else return false. They never raise a signal. */
bool connection_send(int connection, const void *data, size_t bytes);
bool connection_receive(int connection, void *data, size_t bytes);
void connection_close(int connection);

#endif
