#include "sharing/rendezvous.h"

#include "support/address_space.h"
#include "support/arithmetic.h"
#include "support/hash.h"
#include "support/launcher.h"
#include "support/threads.h"

#include <errno.h>
#include <mpi.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* A node's first rank leads a team in most grids, and a leader works fastest on a context of its own. So the
 * later ranks give the earlier ones this long to come first. */
enum { HEAD_START_MILLISECONDS = 30, MILLISECONDS_PER_RANK = 2, LONGEST_WAIT_MILLISECONDS = 100 };

typedef struct endpoint {
    int socket;
    bool is_listening;
    topic topic;
    struct endpoint *next;
} endpoint;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for these two */
static endpoint *endpoints;
static bool has_withdrawn;

static void lock_endpoints(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_endpoints(void)
{
    pthread_mutex_unlock(&lock);
}

/* A child that kept them would hide its parent's death from the peers, and they would wait for ever. */
static void close_in_child(void)
{
    for (const endpoint *e = endpoints; e; e = e->next)
        close(e->socket);
    endpoints = NULL;
    has_withdrawn = true;
    unlock_endpoints();
}

static bool guards_forks;

static void guard_forks(void)
{
    guards_forks = pthread_atfork(lock_endpoints, unlock_endpoints, close_in_child) == 0;
}

/* Threads take address space, which a program under a limit may need. */
bool rendezvous_is_possible(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (launcher_size() == 1 || address_space_is_limited())
        return false;
    pthread_once(&once, guard_forks);
    return guards_forks;
}

/* A new socket, or else one that `listener` accepts. No fork comes between making it and listing it. */
static endpoint *new_endpoint(const endpoint *listener)
{
    endpoint *e = calloc(1, sizeof *e);
    if (!e)
        return NULL;
    lock_endpoints();
    e->socket = listener ? accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC)
                         : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (e->socket >= 0) {
        e->next = endpoints;
        endpoints = e;
    } else {
        free(e);
        e = NULL;
    }
    unlock_endpoints();
    return e;
}

void connection_close(int connection)
{
    lock_endpoints();
    for (endpoint **link = &endpoints, *e; (e = *link); link = &e->next)
        if (e->socket == connection) {
            *link = e->next;
            close(connection);
            free(e);
            break;
        }
    unlock_endpoints();
}

bool connection_send(int connection, const void *data, size_t bytes)
{
    for (ssize_t sent; bytes; data = (const char *)data + sent, bytes -= (size_t)sent)
        if ((sent = send(connection, data, bytes, MSG_NOSIGNAL)) < 0) {
            if (errno != EINTR)
                return false;
            sent = 0;
        }
    return true;
}

bool connection_receive(int connection, void *data, size_t bytes)
{
    for (ssize_t got; bytes; data = (char *)data + got, bytes -= (size_t)got)
        if ((got = recv(connection, data, bytes, 0)) <= 0) {
            if (!got || errno != EINTR)
                return false;
            got = 0;
        }
    return true;
}

static uint64_t password_of(topic t)
{
    return hash_job(hash_number(hash_text(EMPTY_HASH, "password"), (int64_t)t.name));
}

/* Abstract names have no permissions, so anyone could be at the other end. */
static bool is_same_user(int connection)
{
    struct ucred peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.uid == geteuid();
}

/* Anyone can list the names, so a second hash shows that the peer knows the job. */
static void *serve_connection(void *accepted)
{
    const endpoint *e = accepted;
    uint64_t password;
    if (is_same_user(e->socket) && connection_receive(e->socket, &password, sizeof password) &&
        password == password_of(e->topic))
        e->topic.serve(e->socket, e->topic.variant);
    connection_close(e->socket);
    return NULL;
}

/* If it cannot accept, it gives the name up, and the peers that wait on it then look again. */
static void *accept_connections(void *listening)
{
    const endpoint *listener = listening;
    struct pollfd waiting = {listener->socket, POLLIN};
    for (endpoint *e; poll(&waiting, 1, -1) >= 0 || errno == EINTR;) {
        if (waiting.revents != POLLIN || !(e = new_endpoint(listener)))
            break;
        e->topic = listener->topic;
        if (!thread_start(serve_connection, e, NULL))
            connection_close(e->socket);
    }
    connection_close(listener->socket);
    return NULL;
}

bool rendezvous_is_provided_here(topic t)
{
    bool is_found = false;
    lock_endpoints();
    for (const endpoint *e = endpoints; e; e = e->next)
        is_found |= e->is_listening && e->topic.name == t.name;
    unlock_endpoints();
    return is_found;
}

/* A rank's helper process inherits its environment, and is often ended without warning. */
static bool is_a_rank(void)
{
    int has_started;
    return launcher_is_parent() || (MPI_Initialized(&has_started) == MPI_SUCCESS && has_started);
}

bool rendezvous_provide(topic t)
{
    endpoint *e = rendezvous_is_possible() && is_a_rank() ? new_endpoint(NULL) : NULL;
    if (!e)
        return false;
    struct sockaddr_un address = job_address(t.name);
    int socket = e->socket;
    lock_endpoints();
    e->topic = t;
    bool is_provider = e->is_listening =
        !has_withdrawn && bind(socket, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(socket, SOMAXCONN) == 0 && thread_start(accept_connections, e, NULL);
    unlock_endpoints();
    if (!is_provider)
        connection_close(socket);
    return is_provider;
}

int rendezvous_find(topic t)
{
    const endpoint *e =
        rendezvous_is_possible() && !rendezvous_is_provided_here(t) ? new_endpoint(NULL) : NULL;
    if (!e)
        return NO_CONNECTION;
    struct sockaddr_un address = job_address(t.name);
    uint64_t password = password_of(t);
    if (connect(e->socket, (struct sockaddr *)&address, sizeof address) == 0 && is_same_user(e->socket) &&
        connection_send(e->socket, &password, sizeof password))
        return e->socket;
    connection_close(e->socket);
    return NO_CONNECTION;
}

/* Another process may have the name and not listen yet, so both halves are tried several times. */
int rendezvous_find_or_provide(topic t)
{
    enum { TRIES = 20 };
    int64_t rank = launcher_rank_on_node(),
            wait = rank > 0 ? smaller(HEAD_START_MILLISECONDS + rank * MILLISECONDS_PER_RANK,
                                      LONGEST_WAIT_MILLISECONDS)
                            : 0;
    for (int64_t waited = 0;
         waited < wait + TRIES && rendezvous_is_possible() && !rendezvous_is_provided_here(t); waited++) {
        int connection = rendezvous_find(t);
        if (connection != NO_CONNECTION || (waited >= wait && rendezvous_provide(t)))
            return connection;
        usleep(1000);
    }
    return NO_CONNECTION;
}

void rendezvous_withdraw(void)
{
    lock_endpoints();
    has_withdrawn = true;
    for (const endpoint *e = endpoints; e; e = e->next)
        if (e->is_listening)
            (void)shutdown(e->socket, SHUT_RDWR); /* wakes its thread, which closes it */
    unlock_endpoints();
}
