/* Which bytes go where: IOR's offsets and data pattern. */
#include "engine.h"

int effective_rank(const IOR_param_t *params) {
    return (rank + rankOffset) % params->numTasks;
}

MPI_Comm file_ranks(const IOR_param_t *params) {
    return params->filePerProc ? MPI_COMM_SELF : testComm;
}

/* SplitMix64, which gives every rank and every C library the same sequence. */
static IOR_offset_t draw_below(uint64_t *state, IOR_offset_t limit) {
    uint64_t bits = *state += 0x9E3779B97F4A7C15u;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBu;
    return (IOR_offset_t)((bits ^ (bits >> 31)) % (uint64_t)limit);
}

/* Deals each transfer of the file to a random task. Counts this task's, and lists them if asked. */
static IOR_offset_t deal(const IOR_param_t *params, uint64_t seed, IOR_offset_t *offsets) {
    int tasks = params->filePerProc ? 1 : params->numTasks;
    int task = effective_rank(params) % tasks;
    IOR_offset_t size = params->blockSize * params->segmentCount * tasks, count = 0;
    for (IOR_offset_t offset = 0; offset < size; offset += params->transferSize) {
        if (draw_below(&seed, tasks) != task)
            continue;
        if (offsets != NULL)
            offsets[count] = offset;
        count++;
    }
    return count;
}

schedule plan_transfers(const IOR_param_t *params, uint64_t seed) {
    if (!params->randomOffset)
        return (schedule){params->blockSize / params->transferSize * params->segmentCount, NULL};

    IOR_offset_t count = deal(params, seed, NULL);
    IOR_offset_t *offsets = iorig_allocate((size_t)(count + 1) * sizeof *offsets);
    deal(params, seed, offsets);
    uint64_t state = ~seed;
    for (IOR_offset_t last = count - 1; last > 0; last--) {
        IOR_offset_t other = draw_below(&state, last + 1), moved = offsets[other];
        offsets[other] = offsets[last];
        offsets[last] = moved;
    }
    return (schedule){count, offsets};
}

IOR_offset_t transfer_offset(const IOR_param_t *params, const schedule *plan, IOR_offset_t index) {
    if (plan->shuffled != NULL)
        return plan->shuffled[index];
    IOR_offset_t done = index * params->transferSize, block = params->blockSize;
    if (params->filePerProc)
        return done;
    return (done / block * params->numTasks + effective_rank(params)) * block + done % block;
}

static IOR_size_t stamp_of(const IOR_param_t *params, uint32_t signature) {
    return (IOR_size_t)effective_rank(params) << 32 | signature;
}

/* Even words name the writer and the run. Odd words hold their own place: in the transfer, or
 * under -l offset in the file. */
static IOR_size_t pattern_word(IOR_size_t stamp, IOR_offset_t base, IOR_offset_t index) {
    return index % 2 == 0 ? stamp : base + index * (IOR_offset_t)sizeof stamp;
}

static IOR_offset_t base_of(const IOR_param_t *params) {
    return params->storeFileOffset ? params->offset : 0;
}

void fill_pattern(IOR_size_t *buffer, const IOR_param_t *params, uint32_t signature) {
    IOR_size_t stamp = stamp_of(params, signature);
    IOR_offset_t base = base_of(params);
    IOR_offset_t words = params->transferSize / (IOR_offset_t)sizeof *buffer;
    for (IOR_offset_t i = 0; i < words; i++)
        buffer[i] = pattern_word(stamp, base, i);
}

long long count_wrong_words(const IOR_size_t *buffer, const IOR_param_t *params,
                            uint32_t signature) {
    IOR_size_t stamp = stamp_of(params, signature);
    IOR_offset_t base = base_of(params);
    IOR_offset_t words = params->transferSize / (IOR_offset_t)sizeof *buffer;
    long long wrong = 0;
    for (IOR_offset_t i = 0; i < words; i++)
        wrong += buffer[i] != pattern_word(stamp, base, i);
    return wrong;
}
