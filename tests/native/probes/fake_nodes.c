/* Preloaded. Makes each TASKS_PER_NODE consecutive ranks look like a node of their own. */
#include <mpi.h>
#include <stdlib.h>

int MPI_Comm_split_type(MPI_Comm ranks, int type, int key, MPI_Info info, MPI_Comm *node) {
    int rank;
    PMPI_Comm_rank(ranks, &rank);
    return PMPI_Comm_split(ranks, rank / atoi(getenv("TASKS_PER_NODE")), key, node);
}
