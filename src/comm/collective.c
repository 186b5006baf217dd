/* A broadcast is a binomial scatter and then an all-gather, which is Bruck's. So no link carries the data
 * more than twice, however many teams there are. */
#include "comm/collective.h"

#include "support/arithmetic.h"

static int doublings(int size)
{
    int count = 0;
    while (1 << count < size)
        count++;
    return count;
}

int collective_rounds(const collective *c)
{
    return c->kind == ALL_TO_ALL ? 1 : (c->kind == BROADCAST ? 2 : 1) * doublings(c->group.size);
}

typedef struct {
    const collective *of;
    int team;
    device_message *end;
} listing;

/* Pieces and peers are counted from the root, and wrap around. */
static void list_pieces(listing *l, int first, int count, int peer, bool is_outgoing)
{
    const collective *c = l->of;
    int size = c->group.size;
    first %= size;
    if (first + count > size) {
        list_pieces(l, first, size - first, peer, is_outgoing);
        list_pieces(l, 0, first + count - size, peer, is_outgoing);
        return;
    }
    int64_t piece = divided_up(c->bytes, size), start = first * piece;
    int64_t bytes = smaller(count * piece, c->bytes - start);
    if (bytes > 0)
        *l->end++ = (device_message){c->data + start, bytes, group_member(c->group, l->team, c->root + peer),
                                     is_outgoing};
}

static void list_scatter(listing *l, int own, int distance)
{
    int size = l->of->group.size;
    if (own % (2 * distance) == 0 && own + distance < size)
        list_pieces(l, own + distance, (int)smaller(distance, size - own - distance), own + distance, true);
    else if (own % (2 * distance) == distance)
        list_pieces(l, own, (int)smaller(distance, size - own), own - distance, false);
}

/* A broadcast's root has everything, and is only read. */
static void list_gather(listing *l, int own, int distance)
{
    int count = (int)smaller(distance, l->of->group.size - distance);
    bool spares_root = l->of->kind == BROADCAST;
    if (!spares_root || own != distance)
        list_pieces(l, own, count, own - distance, true);
    if (!spares_root || own)
        list_pieces(l, own + distance, count, own + distance, false);
}

int collective_messages(const collective *c, int team, int round, device_message messages[MAX_MESSAGES])
{
    if (c->kind == ALL_TO_ALL) {
        memcpy(messages, c->messages ? c->messages : c->pair, (size_t)c->count * sizeof *messages);
        return c->count;
    }
    listing l = {c, team, messages};
    int size = c->group.size, own = (group_position(c->group, team) - c->root + size) % size;
    int scattering = c->kind == BROADCAST ? doublings(size) : 0;
    if (round < scattering)
        list_scatter(&l, own, 1 << (scattering - 1 - round));
    else
        list_gather(&l, own, 1 << (round - scattering));
    return (int)(l.end - messages);
}
