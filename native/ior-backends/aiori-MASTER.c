/* IOR 3.3 backend in which rank 0 does all the I/O, through another backend.
 *
 * Each transfer travels to or from rank 0 inside the timed call. The other backend sees a job
 * of one task whose block is the whole segment, so the data lies as in a shared file. */
#ifdef HAVE_CONFIG_H
#include "config.h"
#endif

#include <limits.h>
#include <strings.h>

#include "iorig-backend.h"

enum { TRANSFER_TAG = 1 };

typedef struct {
    char *api;
} master_options;

/* The other backend, and the one-task job that it is shown. */
typedef struct {
    const ior_aiori_t *backend;
    IOR_param_t params;
    MPI_Comm all_ranks;
} solo_job;

/* Only rank 0 fills it in. */
typedef struct {
    solo_job job;
    void *handle;
    IOR_size_t *staging;
} master_file;

/* get_version has no argument, but IOR calls it right after get_options. */
static const master_options *latest_options;

static bool is_container(const char *api) {
    return strcasecmp(api, "HDF5") == 0 || strcasecmp(api, "NCMPI") == 0;
}

static const ior_aiori_t *select_backend(const master_options *options) {
    const char *api = options->api;
    bool known = strcasecmp(api, "POSIX") == 0 || strcasecmp(api, "MPIIO") == 0;
    return known || is_container(api) ? aiori_select(api) : NULL;
}

static solo_job begin_job(const IOR_param_t *params) {
    solo_job job = {select_backend(params->backend_options), *params, testComm};
    job.params.api = job.backend->name;
    job.params.blockSize *= params->numTasks;
    job.params.numTasks = 1;
    job.params.testComm = MPI_COMM_SELF;
    job.params.backend_options = NULL;
    if (job.backend->get_options != NULL)
        free(job.backend->get_options(&job.params.backend_options, NULL));
    /* IOR's backends take their communicator from this global. */
    testComm = MPI_COMM_SELF;
    return job;
}

static void end_job(solo_job *job) {
    testComm = job->all_ranks;
    free(job->params.backend_options);
}

static void *open_on_master(bool create, char *path, IOR_param_t *params) {
    master_file *file = iorig_allocate(sizeof *file);
    if (rank != 0)
        return file;
    file->job = begin_job(params);
    const ior_aiori_t *backend = file->job.backend;
    file->handle = (create ? backend->create : backend->open)(path, &file->job.params);
    testComm = file->job.all_ranks;
    if (params->numTasks > 1)
        file->staging = iorig_allocate((size_t)params->transferSize);
    return file;
}

static void *MASTER_Create(char *path, IOR_param_t *params) {
    return open_on_master(true, path, params);
}

static void *MASTER_Open(char *path, IOR_param_t *params) {
    return open_on_master(false, path, params);
}

/* Sends are synchronous, so that no rank runs ahead and piles messages up on rank 0. */
static void exchange(bool sending, IOR_size_t *buffer, IOR_offset_t length, int peer,
                     MPI_Comm ranks) {
    int words = (int)(length / (IOR_offset_t)sizeof *buffer);
    if (sending)
        MPI_Ssend(buffer, words, MPI_LONG_LONG, peer, TRANSFER_TAG, ranks);
    else
        MPI_Recv(buffer, words, MPI_LONG_LONG, peer, TRANSFER_TAG, ranks, MPI_STATUS_IGNORE);
}

/* Serves one transfer of every rank, one at a time and in file order, since IOR's HDF5 and NCMPI
 * backends must see the first transfer of a segment first. */
static void serve_ranks(bool writing, master_file *file, IOR_size_t *own, IOR_offset_t length,
                        const IOR_param_t *params) {
    solo_job *job = &file->job;
    int tasks = params->numTasks, shift = rankOffset % tasks;
    for (int block = 0; block < tasks; block++) {
        int peer = (block - shift + tasks) % tasks;
        IOR_size_t *buffer = peer == 0 ? own : file->staging;
        if (peer != 0 && writing)
            exchange(false, buffer, length, peer, job->all_ranks);
        job->params.offset = params->offset + (block - shift) * params->blockSize;
        if (job->backend->xfer(writing ? WRITE : READ, file->handle, buffer, length,
                               &job->params) != length)
            iorig_fail("%s moved only part of rank %d's transfer at offset %lld of \"%s\"",
                       job->backend->name, peer, job->params.offset, params->testFileName);
        if (peer != 0 && !writing)
            exchange(true, buffer, length, peer, job->all_ranks);
    }
}

static IOR_offset_t MASTER_Xfer(int access, void *handle, IOR_size_t *buffer, IOR_offset_t length,
                                IOR_param_t *params) {
    master_file *file = handle;
    if (rank != 0) {
        exchange(access == WRITE, buffer, length, 0, testComm);
        return length;
    }
    testComm = MPI_COMM_SELF;
    serve_ranks(access == WRITE, file, buffer, length, params);
    testComm = file->job.all_ranks;
    return length;
}

static void MASTER_Fsync(void *handle, IOR_param_t *params) {
    master_file *file = handle;
    (void)params;
    if (rank == 0)
        file->job.backend->fsync(file->handle, &file->job.params);
}

static void MASTER_Close(void *handle, IOR_param_t *params) {
    master_file *file = handle;
    (void)params;
    if (rank == 0) {
        testComm = MPI_COMM_SELF;
        file->job.backend->close(file->handle, &file->job.params);
        end_job(&file->job);
    }
    free(file->staging);
    free(file);
}

static IOR_offset_t MASTER_GetFileSize(IOR_param_t *params, MPI_Comm ranks, char *path) {
    IOR_offset_t size = 0;
    if (rank == 0) {
        solo_job job = begin_job(params);
        size = job.backend->get_file_size(&job.params, MPI_COMM_SELF, path);
        /* IOR excuses a format's own bytes by the name of the API, which it cannot see here. */
        if (is_container(job.backend->name) && size > params->expectedAggFileSize)
            size = params->expectedAggFileSize;
        end_job(&job);
    }
    MPI_Bcast(&size, 1, MPI_LONG_LONG, 0, ranks);
    return size;
}

static char *MASTER_GetVersion(void) {
    static char text[128];
    const ior_aiori_t *backend = select_backend(latest_options);
    const char *version = backend ? backend->get_version() : "";
    snprintf(text, sizeof text, "%s%s%s", backend ? backend->name : "", *version ? " " : "",
             version);
    return text;
}

static option_help *MASTER_Options(void **backend_options, void *initial) {
    master_options defaults = {.api = "POSIX"};
    master_options *options = iorig_copy(initial ? initial : &defaults, sizeof defaults);
    *backend_options = options;
    latest_options = options;
    option_help table[] = {{0, "master.api", "what rank 0 uses [POSIX|MPIIO|HDF5|NCMPI]",
                            OPTION_OPTIONAL_ARGUMENT, 's', &options->api},
                           LAST_OPTION};
    return iorig_copy(table, sizeof table);
}

static int MASTER_CheckParams(IOR_param_t *params) {
    const master_options *options = params->backend_options;
    if (select_backend(options) == NULL)
        return iorig_refuse("--master.api takes one of POSIX, MPIIO, HDF5 and NCMPI that is "
                            "compiled in, not \"%s\"",
                            options->api);
    if (params->filePerProc)
        return iorig_refuse("MASTER writes one file; drop -F");
    if (params->collective)
        return iorig_refuse("MASTER has one rank doing I/O, so nothing is collective; drop -c");
    if (params->randomOffset || params->reorderTasksRandom)
        return iorig_refuse("MASTER serves ranks in file order; drop -z and -Z");
    if (params->deadlineForStonewalling)
        return iorig_refuse("MASTER needs as many transfers from every rank; drop -D");
    if (params->transferSize / (IOR_offset_t)sizeof(IOR_size_t) > INT_MAX)
        return iorig_refuse("MASTER sends a transfer as one message; keep -t below 16g");
    if (is_container(options->api)) {
        iorig_reset(&params->fsync, "fsync() not supported in selected backend");
        iorig_reset(&params->fsyncPerWrite, "fsync() not supported in selected backend");
    }
    if (strcasecmp(options->api, "POSIX") == 0)
        iorig_reset(&params->showHints, "hints not available in POSIX");
    return true;
}

ior_aiori_t master_aiori = {
    .name = "MASTER",
    .create = MASTER_Create,
    .open = MASTER_Open,
    .xfer = MASTER_Xfer,
    .close = MASTER_Close,
    .delete = POSIX_Delete,
    .get_version = MASTER_GetVersion,
    .fsync = MASTER_Fsync,
    .get_file_size = MASTER_GetFileSize,
    .statfs = aiori_posix_statfs,
    .mkdir = aiori_posix_mkdir,
    .rmdir = aiori_posix_rmdir,
    .access = aiori_posix_access,
    .stat = aiori_posix_stat,
    .get_options = MASTER_Options,
    .check_params = MASTER_CheckParams,
};
