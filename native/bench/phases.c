/* The phases of a repetition, with the barriers and timers where IOR 3.3.0 has them. */
#include <limits.h>
#include <time.h>

#include "engine.h"

enum { OPEN, TRANSFER, CLOSE, STEPS };

/* One rank's state during a repetition. */
typedef struct {
    IOR_param_t *params;
    IOR_size_t *buffer;
    int repetition;
    uint32_t signature;
    IOR_offset_t transfers_written;
    bool data_was_wrong;
    char path[PATH_MAX];
} task;

/* What one rank did in one phase. */
typedef struct {
    double start[STEPS], end[STEPS];
    IOR_offset_t transfers;
    long long wrong_words;
    stonewall at_limit;
} phase;

/* From here on, this task acts as the one that many nodes further. */
static void shift_by_nodes(task *self, int nodes) {
    const IOR_param_t *params = self->params;
    long long tasks_per_step = params->tasksBlockMapping ? params->numTasksOnNode0 : 1;
    rankOffset = params->reorderTasks ? (int)(nodes * tasks_per_step % params->numTasks) : 0;
    if (params->filePerProc)
        snprintf(self->path, sizeof self->path, "%s.%08d", params->testFileName,
                 effective_rank(params));
    else /* Open MPI 4 cannot open a file whose whole name is one character. */
        snprintf(self->path, sizeof self->path, "%s%s", params->testFileName[1] ? "" : "./",
                 params->testFileName);
}

static void remove_file(task *self) {
    IOR_param_t *params = self->params;
    if ((params->filePerProc || rank == 0) &&
        params->backend->access(self->path, F_OK, params) == 0)
        params->backend->delete (self->path, params);
}

static schedule plan_phase(const task *self, int access) {
    const IOR_param_t *params = self->params;
    IOR_offset_t written_earlier = params->stoneWallingWearOutIterations;
    bool cut_short = written_earlier ||
                     (access != WRITE && params->deadlineForStonewalling && params->writeFile);
    /* A random read takes an order of its own, unless it must keep to what was written. */
    schedule plan = plan_transfers(params, self->signature + (access == READ && !cut_short));
    if (written_earlier) {
        plan.count = written_earlier;
    } else if (cut_short) {
        int reader = (rank - rankOffset + params->numTasks) % params->numTasks;
        MPI_Sendrecv(&self->transfers_written, 1, MPI_LONG_LONG, reader, 0, &plan.count, 1,
                     MPI_LONG_LONG, effective_rank(params), 0, testComm, MPI_STATUS_IGNORE);
    }
    return plan;
}

static bool past_deadline(const IOR_param_t *params, double start) {
    int past = now() - start > params->deadlineForStonewalling;
    /* Collective calls need every rank, and creating an HDF5 dataset is always one. */
    if (params->collective || (uses_api(params, "HDF5") && !params->filePerProc))
        MPI_Bcast(&past, 1, MPI_INT, 0, testComm);
    return past;
}

static void move_data(const task *self, int access, void *handle, const schedule *plan,
                      bool has_deadline, phase *done) {
    IOR_param_t *params = self->params;
    const ior_aiori_t *backend = params->backend;
    IOR_offset_t length = params->transferSize;
    bool checking = access == WRITECHECK || access == READCHECK;

    while (done->transfers < plan->count) {
        params->offset = transfer_offset(params, plan, done->transfers);
        if (access == WRITE && params->storeFileOffset)
            fill_pattern(self->buffer, params, self->signature);
        /* Without -l offset all transfers are alike, so a stale buffer would pass the check. */
        if (checking)
            memset(self->buffer, 'a', (size_t)length);
        IOR_offset_t moved = backend->xfer(access, handle, self->buffer, length, params);
        if (moved != length)
            iorig_fail("%s %s only %lld of %lld bytes at offset %lld of \"%s\"", params->api,
                       access == WRITE ? "wrote" : "read", moved, length, params->offset,
                       self->path);
        if (checking)
            done->wrong_words += count_wrong_words(self->buffer, params, self->signature);
        done->transfers++;
        if (has_deadline && past_deadline(params, done->start[TRANSFER]))
            break;
    }
}

static void move_all_data(const task *self, int access, void *handle, schedule plan, phase *done) {
    IOR_param_t *params = self->params;
    bool has_deadline = params->deadlineForStonewalling && access != WRITECHECK;
    move_data(self, access, handle, &plan, has_deadline, done);
    if (has_deadline && params->stoneWallingWearOut) {
        done->at_limit = compare_progress(done->transfers, done->start[TRANSFER]);
        if (rank == 0)
            print_wear_out(params, &done->at_limit);
        plan.count = done->at_limit.most;
        move_data(self, access, handle, &plan, false, done);
    }
    if (access == WRITE && params->fsync)
        params->backend->fsync(handle, params);
}

static phase run_phase(task *self, int access) {
    IOR_param_t *params = self->params;
    const ior_aiori_t *backend = params->backend;
    schedule plan = plan_phase(self, access);
    phase done = {0};

    MPI_Barrier(testComm);
    done.start[OPEN] = now();
    void *handle = (access == WRITE ? backend->create : backend->open)(self->path, params);
    done.end[OPEN] = now();
    if (params->intraTestBarriers)
        MPI_Barrier(testComm);
    done.start[TRANSFER] = now();
    move_all_data(self, access, handle, plan, &done);
    done.end[TRANSFER] = now();
    if (params->intraTestBarriers)
        MPI_Barrier(testComm);
    done.start[CLOSE] = now();
    backend->close(handle, params);
    done.end[CLOSE] = now();

    MPI_Allreduce(MPI_IN_PLACE, &done.wrong_words, 1, MPI_LONG_LONG, MPI_SUM, testComm);
    if (done.wrong_words > 0) {
        self->data_was_wrong = true;
        if (rank == 0)
            print_data_errors(access == WRITECHECK ? "write" : "read", done.wrong_words,
                              self->signature);
    }
    free(plan.shuffled);
    return done;
}

/* Each time runs from the earliest start to the latest end over all ranks. */
static measurement combine_ranks(const IOR_param_t *params, const phase *own) {
    double start[STEPS], end[STEPS];
    double latency = (own->end[TRANSFER] - own->start[TRANSFER]) /
                     (double)(params->blockSize / params->transferSize);
    IOR_offset_t bytes = own->transfers * params->transferSize;
    MPI_Allreduce(own->start, start, STEPS, MPI_DOUBLE, MPI_MIN, testComm);
    MPI_Allreduce(own->end, end, STEPS, MPI_DOUBLE, MPI_MAX, testComm);
    MPI_Allreduce(MPI_IN_PLACE, &latency, 1, MPI_DOUBLE, MPI_MIN, testComm);
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_LONG_LONG, MPI_SUM, testComm);
    return (measurement){
        .bytes = bytes,
        .latency = latency,
        .open = end[OPEN] - start[OPEN],
        .transfer = end[TRANSFER] - start[TRANSFER],
        .close = end[CLOSE] - start[CLOSE],
        .total = end[CLOSE] - start[OPEN],
        .at_limit = own->at_limit,
    };
}

static measurement report_phase(task *self, const char *access, const phase *done) {
    IOR_param_t *params = self->params;
    measurement result = combine_ranks(params, done);
    IOR_offset_t size = params->backend->get_file_size(params, testComm, self->path);
    if (rank == 0) {
        bool as_expected = size == result.bytes && result.bytes == params->expectedAggFileSize;
        if (!as_expected && !uses_container(params))
            print_size_mismatch(params, size, result.bytes);
        print_result(params, access, &result, self->repetition);
    }
    return result;
}

static void clean_up(task *self) {
    double start = now();
    MPI_Barrier(testComm);
    if (self->params->keepFile)
        return;
    remove_file(self);
    MPI_Barrier(testComm);
    if (rank == 0)
        print_removal(now() - start, self->repetition);
}

static void run_repetition(task *self, measurement *write, measurement *read) {
    IOR_param_t *params = self->params;
    self->signature = params->setTimeStampSignature ? (uint32_t)params->setTimeStampSignature
                                                    : (uint32_t)time(NULL);
    MPI_Bcast(&self->signature, 1, MPI_UINT32_T, 0, testComm);
    shift_by_nodes(self, 0);
    /* Even for a read: it faults the buffer's pages in before the clock starts. */
    fill_pattern(self->buffer, params, self->signature);

    if (params->writeFile) {
        if (!params->useExistingTestFile)
            remove_file(self);
        phase done = run_phase(self, WRITE);
        self->transfers_written = done.transfers;
        *write = report_phase(self, "write", &done);
        if (params->stoneWallingStatusFile != NULL)
            store_status(params->stoneWallingStatusFile, done.transfers);
    }
    if (params->checkWrite) {
        shift_by_nodes(self, 2);
        run_phase(self, WRITECHECK);
    }
    if (params->readFile || params->checkRead) {
        shift_by_nodes(self, params->taskPerNodeOffset);
        phase done = run_phase(self, params->checkRead ? READCHECK : READ);
        *read = report_phase(self, "read", &done);
    }
    clean_up(self);
}

bool run_benchmark(IOR_param_t *params) {
    void *buffer;
    /* Direct I/O needs the alignment. */
    if (posix_memalign(&buffer, (size_t)sysconf(_SC_PAGESIZE), (size_t)params->transferSize) != 0)
        iorig_fail("no memory for a transfer of %lld bytes; lower -t", params->transferSize);
    task self = {.params = params, .buffer = buffer};
    measurement *writes = iorig_allocate((size_t)params->repetitions * sizeof *writes);
    measurement *reads = iorig_allocate((size_t)params->repetitions * sizeof *reads);

    for (; self.repetition < params->repetitions; self.repetition++)
        run_repetition(&self, &writes[self.repetition], &reads[self.repetition]);
    if (rank == 0)
        print_summary(params, writes, reads);

    free(reads);
    free(writes);
    free(buffer);
    return !self.data_was_wrong;
}
