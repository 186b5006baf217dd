#include "runtime/ledger.h"

#include "support/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* A page has a byte for the lock, one for each share, and one for each key. */
enum { LOCK_BYTE, FIRST_SHARE, FIRST_KEY = FIRST_SHARE + KEPT_SHARES, KEYS = 1 << 30 };

/* Allocating takes milliseconds, so a process that has the lock for this long has been stopped. */
enum { PAUSE_MICROSECONDS = 100, MOST_PAUSES = 50000 };

ledger ledger_open(device_id id, ledger_subject subject)
{
    uint64_t name = hash_bytes(hash_number(hash_number(EMPTY_HASH, subject), getuid()), &id, sizeof id);
    return (ledger){open("/dev/zero", O_RDWR | O_CLOEXEC), (int64_t)(name >> 34) << 31};
}

static struct flock bytes_of(const ledger *l, short type, int64_t first, int64_t count)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = l->page + first, .l_len = count};
}

/* False only if another's lock is in the way. */
static bool set(const ledger *l, short type, int64_t first, int64_t count)
{
    struct flock bytes = bytes_of(l, type, first, count);
    return fcntl(l->file, F_OFD_SETLK, &bytes) == 0 || (errno != EAGAIN && errno != EACCES);
}

static bool is_any_locked(const ledger *l, int64_t first, int64_t count)
{
    struct flock bytes = bytes_of(l, F_WRLCK, first, count);
    return count > 0 && fcntl(l->file, F_OFD_GETLK, &bytes) == 0 && bytes.l_type != F_UNLCK;
}

/* A forked child may keep the file open. */
void ledger_close(ledger *l)
{
    ledger_end_holding(l);
    if (l->file >= 0)
        close(l->file);
}

bool ledger_lock(const ledger *l)
{
    for (int pauses = 0; pauses < MOST_PAUSES; pauses++) {
        if (set(l, F_WRLCK, LOCK_BYTE, 1))
            return true;
        usleep(PAUSE_MICROSECONDS);
    }
    return false;
}

void ledger_unlock(const ledger *l)
{
    set(l, F_UNLCK, LOCK_BYTE, 1);
}

bool ledger_has_rivals(const ledger *l, int64_t key)
{
    int64_t own = key % KEYS;
    return is_any_locked(l, FIRST_KEY, own) || is_any_locked(l, FIRST_KEY + own + 1, KEYS - own - 1);
}

void ledger_hold(ledger *l, int64_t key)
{
    l->is_holding = set(l, F_RDLCK, FIRST_KEY + key % KEYS, 1);
}

void ledger_end_holding(ledger *l)
{
    if (l->is_holding)
        set(l, F_UNLCK, FIRST_KEY, KEYS);
    l->is_holding = false;
}

bool ledger_keep(ledger *l, int shares)
{
    if (shares == l->kept_shares)
        return true;
    set(l, F_UNLCK, FIRST_SHARE, KEPT_SHARES);
    l->kept_shares = 0;
    for (int share = 0; share < KEPT_SHARES && l->kept_shares < shares; share++)
        l->kept_shares += set(l, F_WRLCK, FIRST_SHARE + share, 1);
    if (l->kept_shares == shares)
        return true;
    ledger_keep(l, 0);
    return false;
}
