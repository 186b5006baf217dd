#include "late_owner.h"

#include "trial.h"

#include "sharing/sharing.h"

void make_last_rank_the_owner(void)
{
    settings before = test_settings;
    trial product = trial_plain("gemm", TYPE_D, 50, 50, 50);
    test_settings.offload = OFFLOAD_ALWAYS;
    test_settings.device_pointers = false;
    trial_expect(&product, on_grid(grid_of_ranks(&(int){world_size - 1}, 1, 1)), "on the last rank");
    EXPECT(world_size == 1 || sharing_is_owner() == (my_rank == world_size - 1), "the owner is another rank");
    test_settings = before;
    MPI_Barrier(MPI_COMM_WORLD);
}
