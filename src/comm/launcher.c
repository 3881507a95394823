#include <stdlib.h>

#include "comm/comm.h"

int comm_launched(void)
{
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    if (!size) size = getenv("PMI_SIZE");
    if (!size && getenv("PMIX_RANK")) size = getenv("SLURM_NTASKS");
    return size ? (int)strtol(size, NULL, 10) : 0;
}
