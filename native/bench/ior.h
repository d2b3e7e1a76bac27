/* The parameters of a run. Names that backends use are IOR 3.3's, so that one backend source
 * compiles into both engines. */
#ifndef IORIG_IOR_H
#define IORIG_IOR_H

#include <mpi.h>

typedef long long IOR_offset_t;
typedef long long IOR_size_t;

/* Everything but WRITE reads. */
enum { WRITE, WRITECHECK, READ, READCHECK };

typedef struct {
    const struct ior_aiori *backend;
    void *backend_options;
    char *api;
    char *testFileName;
    char *hintsFileName;
    char *buffer_type; /* The value of -l. */
    char *directives;  /* The value of the -O that is being read. */
    char *stoneWallingStatusFile;

    IOR_offset_t blockSize;
    IOR_offset_t transferSize;
    IOR_offset_t segmentCount;
    IOR_offset_t expectedAggFileSize;
    int repetitions;
    IOR_offset_t stoneWallingWearOutIterations; /* From the status file, or 0. */
    int deadlineForStonewalling;
    int stoneWallingWearOut;
    int setTimeStampSignature;
    int taskPerNodeOffset;

    int writeFile;
    int readFile;
    int checkWrite;
    int checkRead;
    int filePerProc;
    int collective;
    int useFileView;
    int reorderTasks;
    int randomOffset;
    int storeFileOffset;
    int fsync;
    int fsyncPerWrite;
    int keepFile;
    int useExistingTestFile;
    int intraTestBarriers;
    int showHints;

    /* Backends must heed these under IOR. Here they stay 0. */
    int dryRun;
    int reorderTasksRandom;

    MPI_Comm testComm;
    int numTasks;
    int numNodes;
    int numTasksOnNode0;
    int tasksBlockMapping; /* Ranks 0 and 1 share a node. */

    IOR_offset_t offset; /* Where in the file the current transfer goes. */
} IOR_param_t;

#endif
