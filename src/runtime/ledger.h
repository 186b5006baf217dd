/* What one user's processes know of each other's use of a device's memory. A call that lacks room can then
 * tell whether other calls hold it, and will give it back.
 *
 * The entries are locks on bytes of /dev/zero. So they need no file of ours, and vanish with their process.
 */
#ifndef SCALIFT_LEDGER_H
#define SCALIFT_LEDGER_H

#include "device/device.h"

/* One device context's access. If the system has no such locks, it sees no others. */
typedef struct {
    int file;
    int64_t page; /* where the device's bytes begin */
    bool is_holding;
    int kept_shares;
} ledger;

/* A second one says in the same way who has the device's one handle of cuSOLVERMp. */
typedef enum { OF_MEMORY, OF_SOLVER } ledger_subject;

ledger ledger_open(device_id id, ledger_subject subject);
void ledger_close(ledger *l);

/* Between these two no other call begins to hold memory. The first gives up if it is kept out for long. */
bool ledger_lock(const ledger *l);
void ledger_unlock(const ledger *l);

enum { NO_KEY }; /* of work that belongs to no call */

/* `key` is that of the call's teams. The first says whether a call with another key holds memory. */
bool ledger_has_rivals(const ledger *l, int64_t key);
void ledger_hold(ledger *l, int64_t key);
void ledger_end_holding(ledger *l);

/* What stays allocated between calls is counted in shares, of which all processes together have so many. */
enum { KEPT_SHARES = 64 };

/* Takes so many in place of those that it had. Has none if it returns false. */
bool ledger_keep(ledger *l, int shares);

#endif
