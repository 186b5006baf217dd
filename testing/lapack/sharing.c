/* One context for the processes of a job. This program is their launcher, so that the job can outlive a rank
 * that is killed. */
#include "serial.h"

#include "support/arithmetic.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ORDER = 120, RANKS = 4 };

/* What a rank is told. It answers each with a number. */
enum {
    ROUND = 'r',
    LONG_ROUND = 'l',
    ENDLESS_ROUNDS = 'e',
    SPIN = 's',
    FORK = 'f',
    CANCELLED_ROUNDS = 'c',
    BECOME_HELPER = 'h',
    END_MAIN_THREAD = 'p',
    LET_STRANGER_TRY = 'u'
};

static void answer(uint64_t number)
{
    REQUIRE(write(STDOUT_FILENO, &number, sizeof number) == sizeof number, "the launcher has gone");
}

static uint64_t served_round(int n)
{
    int before = served_calls;
    uint64_t digest = run_round(n, 1);
    REQUIRE(served_calls == before + CALLS_IN_A_ROUND, "a call was not served");
    return digest;
}

/* Its chunks go round a small ring several times in each direction. */
static uint64_t long_product(void)
{
    const int m = 1 << 20, n = 3, before = served_calls;
    double *a = random_matrix(m, n, 1, 0), *c = random_matrix(m, n, 2, 0),
           shift[9] = {0, 1, 0, 0, 0, 1, 1, 0, 0};
    dgemm_("N", "N", &m, &n, &n, &(double){1}, a, &m, shift, &n, &(double){0}, c, &m);
    for (int i = 0; i < m * n; i++)
        REQUIRE(c[i] == a[(i + m) % (m * n)], "element %d is wrong", i);
    free(a), free(c);
    return served_calls - before;
}

static void *run_cancelled_round(void *unused)
{
    pthread_cancel(pthread_self());
    run_round(ORDER, 1);
    return unused;
}

/* More often than a process can have rings. */
static uint64_t round_after_cancellations(void)
{
    for (pthread_t thread; served_calls < 8 * CALLS_IN_A_ROUND;)
        REQUIRE(!pthread_create(&thread, NULL, run_cancelled_round, NULL) && !pthread_join(thread, NULL),
                "no thread");
    return served_round(ORDER);
}

static void start_anew(void)
{
    _exit(execl("/proc/self/exe", "sharing", "--rank", (char *)NULL));
}

/* The helper takes the further orders. */
static void hand_over_to_helper(void)
{
    pid_t helper = fork();
    if (!helper)
        start_anew();
    answer((uint64_t)helper);
    _exit(waitpid(helper, NULL, 0) != helper);
}

/* A process of the same user would be left waiting for its password. */
static void knock_as_stranger(const struct sockaddr_un *doors, int count, FILE *maps)
{
    enum { NOBODY = 65534 };
    REQUIRE(maps && count && !setuid(NOBODY), "there is no socket, or no other user");
    for (int i = 0; i < count; i++) {
        int probe = socket(AF_UNIX, SOCK_STREAM, 0);
        REQUIRE(probe >= 0 && !connect(probe, (const struct sockaddr *)&doors[i], sizeof *doors) &&
                    read(probe, &(char){0}, 1) == 0,
                "the stranger was not turned away");
    }
    int rings = 0;
    for (char line[1000], inode[30]; fgets(line, sizeof line, maps);)
        if (strstr(line, "SYSV") && sscanf(line, "%*s %*s %*s %*s %29s", inode) == 1) {
            REQUIRE((intptr_t)shmat((int)strtol(inode, NULL, 10), NULL, SHM_RDONLY) == -1 && errno == EACCES,
                    "the stranger was not refused a ring");
            rings++;
        }
    _exit(!rings);
}

/* A child becomes another user, and tries this rank's own sockets and rings. Returns its status. */
static uint64_t let_stranger_try(void)
{
    struct sockaddr_un doors[8];
    int count = 0, status;
    for (int file = 0; file < 1024 && count < COUNT_OF(doors); file++) {
        int listens = 0;
        doors[count] = (struct sockaddr_un){0};
        count += !getsockopt(file, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens}) &&
                 listens &&
                 !getsockname(file, (struct sockaddr *)&doors[count], &(socklen_t){sizeof *doors}) &&
                 strncmp(doors[count].sun_path + 1, "scalift-", strlen("scalift-")) == 0;
    }
    FILE *maps = fopen("/proc/self/maps", "r"); /* a child inherits no ring */
    pid_t stranger = fork();
    if (!stranger)
        knock_as_stranger(doors, count, maps);
    REQUIRE(waitpid(stranger, &status, 0) == stranger, "there was no stranger");
    fclose(maps);
    return (uint64_t)status;
}

static uint64_t obey(char order)
{
    pid_t child = order == FORK ? fork() : -1;
    if (!child)
        _exit(pause());
    if (order == BECOME_HELPER)
        hand_over_to_helper();
    if (order == END_MAIN_THREAD)
        pthread_exit(NULL);
    return order == ROUND || order == ENDLESS_ROUNDS ? served_round(ORDER)
           : order == LONG_ROUND                     ? long_product()
           : order == CANCELLED_ROUNDS               ? round_after_cancellations()
           : order == LET_STRANGER_TRY               ? let_stranger_try()
                                                     : (uint64_t)child;
}

static int be_a_rank(void)
{
    REQUIRE(!prctl(PR_SET_PDEATHSIG, SIGKILL), "a rank could outlive a failed test");
    count_calls();
    for (char order; read(STDIN_FILENO, &order, 1) == 1;) {
        answer(obey(order));
        while (order == ENDLESS_ROUNDS)
            run_round(ORDER, 1);
        for (volatile bool spins = order == SPIN; spins;)
            continue;
    }
    return EXIT_SUCCESS;
}

typedef struct {
    pid_t process;
    int orders, answers;
} rank;

static void set_number(const char *name, int64_t value)
{
    char text[30];
    snprintf(text, sizeof text, "%" PRId64, value);
    REQUIRE(!setenv(name, text, true), "no environment");
}

static rank start_rank(int job, int number)
{
    int orders[2], answers[2];
    REQUIRE(!pipe2(orders, O_CLOEXEC) && !pipe2(answers, O_CLOEXEC), "no pipe");
    set_number("PMIX_NAMESPACE", 10L * getpid() + job);
    set_number("OMPI_COMM_WORLD_SIZE", RANKS);
    set_number("OMPI_COMM_WORLD_RANK", number);
    set_number("OMPI_COMM_WORLD_LOCAL_RANK", number);
    rank r = {fork(), orders[1], answers[0]};
    if (!r.process) {
        REQUIRE(dup2(orders[0], STDIN_FILENO) >= 0 && dup2(answers[1], STDOUT_FILENO) >= 0, "no pipe");
        start_anew();
    }
    close(orders[0]);
    close(answers[1]);
    return r;
}

static void tell(rank r, char order)
{
    REQUIRE(write(r.orders, &order, 1) == 1, "a rank has gone");
}

static uint64_t hear(rank r)
{
    uint64_t number;
    REQUIRE(read(r.answers, &number, sizeof number) == sizeof number, "a rank has failed");
    return number;
}

static uint64_t ask(rank r, char order)
{
    tell(r, order);
    return hear(r);
}

static int wait_for(rank r)
{
    int status;
    REQUIRE(waitpid(r.process, &status, 0) == r.process, "no such rank");
    return status;
}

static void end_rank(rank r)
{
    close(r.orders);
    REQUIRE(wait_for(r) == 0, "a rank did not end cleanly");
}

static void kill_rank(rank r)
{
    REQUIRE(!kill(r.process, SIGKILL) && wait_for(r), "a rank lives on");
}

static int count_mappings(rank r, const char *text)
{
    char path[40], line[1000];
    int count = 0;
    snprintf(path, sizeof path, "/proc/%d/maps", r.process);
    FILE *maps = fopen(path, "r");
    REQUIRE(maps, "no %s", path);
    while (fgets(line, sizeof line, maps))
        count += strstr(line, text) != NULL;
    fclose(maps);
    return count;
}

static bool has_back_end(rank r)
{
    return count_mappings(r, "libscalift-host.") || count_mappings(r, "libscalift-cuda.");
}

/* Rank 0 becomes the owner. Returns the digest of a round. */
static uint64_t start_job(rank *all, int count)
{
    for (int i = 0; i < count; i++)
        all[i] = start_rank(0, i);
    uint64_t digest = ask(all[0], ROUND);
    for (int i = 1; i < count; i++)
        REQUIRE(ask(all[i], ROUND) == digest && !has_back_end(all[i]), "rank %d is no guest, or differs", i);
    return digest;
}

static void all_at_once(void)
{
    rank all[RANKS];
    int owners = 0;
    for (int i = 0; i < RANKS; i++)
        all[i] = start_rank(0, i + 1); /* so that none is sure to come first */
    for (int i = 0; i < RANKS; i++)
        tell(all[i], ROUND), tell(all[i], LONG_ROUND);
    uint64_t digest = hear(all[0]);
    for (int i = 0; i < RANKS; i++) {
        REQUIRE((!i || hear(all[i]) == digest) && hear(all[i]) == 1, "rank %d differs", i);
        owners += count_mappings(all[i], "SYSV") > 1;
    }
    REQUIRE(owners == 1, "%d ranks have the rings of others", owners);
    for (int i = 0; i < RANKS; i++)
        end_rank(all[i]);
}

static void owner_is_busy(void)
{
    rank all[2];
    uint64_t digest = start_job(all, 2);
    ask(all[0], SPIN);
    REQUIRE(ask(all[1], ROUND) == digest && !has_back_end(all[1]), "the guest has left");
    kill_rank(all[0]);
    end_rank(all[1]);
}

/* The guest is in a call most of the time, and ends at a wrong result. */
static void owner_exits(void)
{
    rank all[3];
    uint64_t digest = start_job(all, 3);
    ask(all[1], ENDLESS_ROUNDS);
    end_rank(all[0]);
    while (!has_back_end(all[1])) {
        REQUIRE(!waitpid(all[1].process, NULL, WNOHANG), "the guest has ended");
        usleep(10000);
    }
    REQUIRE(ask(all[2], ROUND) == digest && !has_back_end(all[2]), "the new owner was not found");
    kill_rank(all[1]);
    end_rank(all[2]);
}

/* Its child must not keep its connections open. */
static void owner_is_killed(void)
{
    rank all[2];
    uint64_t digest = start_job(all, 2);
    pid_t child = (pid_t)ask(all[0], FORK);
    kill_rank(all[0]);
    REQUIRE(ask(all[1], ROUND) == digest && has_back_end(all[1]), "the guest has not taken over");
    REQUIRE(!kill(child, SIGKILL), "there was no child");
    end_rank(all[1]);
}

/* A call that has begun to write cannot be repeated, so the guest may have to end. */
static void owner_is_killed_in_a_call(void)
{
    rank all[2];
    int status;
    start_job(all, 2);
    ask(all[1], ENDLESS_ROUNDS);
    usleep(20000);
    kill_rank(all[0]);
    for (; !has_back_end(all[1]); usleep(10000))
        if (waitpid(all[1].process, &status, WNOHANG)) {
            REQUIRE(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT, "the guest ended with %d", status);
            return;
        }
    kill_rank(all[1]);
}

static void guest_is_killed(void)
{
    rank all[3];
    uint64_t digest = start_job(all, 3);
    int rings = count_mappings(all[0], "SYSV");
    ask(all[1], ENDLESS_ROUNDS);
    usleep(20000);
    kill_rank(all[1]);
    while (count_mappings(all[0], "SYSV") != rings - 1)
        usleep(10000);
    REQUIRE(ask(all[2], ROUND) == digest && ask(all[0], ROUND) == digest, "the others have suffered");
    end_rank(all[0]);
    end_rank(all[2]);
}

static void guest_is_cancelled(void)
{
    rank all[2];
    uint64_t digest = start_job(all, 2);
    REQUIRE(ask(all[1], CANCELLED_ROUNDS) == digest, "the guest differs");
    end_rank(all[0]);
    end_rank(all[1]);
}

/* Pools of processes kill their workers as a matter of course. */
static void helper_comes_first(void)
{
    rank parent = start_rank(0, 0), other = start_rank(0, 1);
    pid_t helper = (pid_t)ask(parent, BECOME_HELPER);
    uint64_t digest = ask(parent, ROUND);
    REQUIRE(ask(other, ROUND) == digest && has_back_end(other), "a rank is the guest of a helper");
    REQUIRE(!kill(helper, SIGKILL), "there was no helper");
    end_rank(parent);
    end_rank(other);
}

/* CUDA's own threads would keep the process alive. */
static void main_thread_ends(void)
{
    rank all[2];
    REQUIRE(!setenv("SCALIFT_BACKEND", "host", true), "no environment");
    start_job(all, 2);
    tell(all[0], END_MAIN_THREAD);
    end_rank(all[1]);
    end_rank(all[0]);
}

static void other_job(void)
{
    rank owner, stranger = start_rank(1, 1);
    uint64_t digest = start_job(&owner, 1);
    REQUIRE(ask(stranger, ROUND) == digest && has_back_end(stranger), "another job was a guest");
    end_rank(owner);
    end_rank(stranger);
}

/* Only root can become another user. A simulated device has the same sockets and rings. */
static void other_user(void)
{
    enum { SKIPPED = 77 };
    rank all[2];
    if (geteuid())
        exit(SKIPPED);
    REQUIRE(!setenv("SCALIFT_BACKEND", "host", true), "no environment");
    uint64_t digest = start_job(all, 2);
    REQUIRE(ask(all[0], LET_STRANGER_TRY) == 0 && ask(all[1], ROUND) == digest,
            "another user got in, or did harm");
    end_rank(all[0]);
    end_rank(all[1]);
}

int main(int argc, char **argv)
{
    static const serial_scenario all[] = {{"all-at-once", all_at_once},
                                          {"owner-is-busy", owner_is_busy},
                                          {"owner-exits", owner_exits},
                                          {"owner-is-killed", owner_is_killed},
                                          {"owner-is-killed-in-a-call", owner_is_killed_in_a_call},
                                          {"guest-is-killed", guest_is_killed},
                                          {"guest-is-cancelled", guest_is_cancelled},
                                          {"helper-comes-first", helper_comes_first},
                                          {"main-thread-ends", main_thread_ends},
                                          {"other-job", other_job},
                                          {"other-user", other_user}};
    return argc == 2 && strcmp(argv[1], "--rank") == 0 ? be_a_rank()
                                                       : run_named(argc, argv, all, COUNT_OF(all));
}
