/* For a backend in which each transfer opens and closes the file by itself: what it cannot do,
 * and the proof that its data moved. PDI reports success even when nothing did.
 *
 * The proof relies on IOR's data: no word of it is 0, and a task's transfers are alike, except
 * that under -l offset the odd words hold their place in the file. */
#ifndef IORIG_PROOF_H
#define IORIG_PROOF_H

#include <sys/stat.h>

#include "iorig-backend.h"

/* Makes one transfer of params->transferSize bytes. */
typedef void iorig_mover(int access, const char *path, IOR_size_t *words, IOR_offset_t offset,
                         const IOR_param_t *params);

/* One task's transfers from an open to its close. */
typedef struct {
    iorig_mover *move;
    const char *mover_name;
    char *path;
    bool wrote;
    IOR_offset_t transfers, first_offset, last_offset;
    const IOR_size_t *last_words; /* IOR's buffer, which outlives the phase. */
} iorig_phase;

static inline bool iorig_accepts_reopening(const char *name, IOR_param_t *params) {
    iorig_reset(&params->showHints, "hints not available in selected backend");
    iorig_reset(&params->fsync, "fsync() not supported in selected backend");
    iorig_reset(&params->fsyncPerWrite, "fsync() not supported in selected backend");
    if (params->randomOffset)
        return iorig_refuse("random offset not available with %s; drop -z", name);
    if (params->deadlineForStonewalling && !params->filePerProc && !params->collective)
        return iorig_refuse("%s needs as many transfers from every rank; add -c to -D", name);
    return true;
}

/* The bytes that one file holds. */
static inline int64_t iorig_file_size(const IOR_param_t *params) {
    return params->blockSize * params->segmentCount * (params->filePerProc ? 1 : params->numTasks);
}

static inline void iorig_begin_phase(iorig_phase *phase, const char *path) {
    free(phase->path);
    phase->path = iorig_copy(path, strlen(path) + 1);
    phase->transfers = 0;
}

static inline void iorig_end_phases(iorig_phase *phase) {
    free(phase->path);
    phase->path = NULL;
}

/* The only check inside the timed region is that a read has replaced two words. */
static inline void iorig_move(iorig_phase *phase, int access, IOR_size_t *words,
                              const IOR_param_t *params) {
    IOR_size_t *last = &words[params->transferSize / (IOR_offset_t)sizeof *words - 1];
    if (access != WRITE)
        *words = *last = 0;
    phase->move(access, phase->path, words, params->offset, params);
    if (access != WRITE && (*words == 0 || *last == 0))
        iorig_fail("%s did not read the %lld bytes at offset %lld of \"%s\"", phase->mover_name,
                   params->transferSize, params->offset, phase->path);
    if (phase->transfers++ == 0)
        phase->first_offset = params->offset;
    phase->last_offset = params->offset;
    phase->last_words = words;
    phase->wrote = access == WRITE;
}

static inline IOR_size_t iorig_written_word(const iorig_phase *phase, IOR_offset_t offset,
                                            size_t index, const IOR_param_t *params) {
    bool holds_place = params->storeFileOffset && index % 2 == 1;
    return phase->last_words[index] + (holds_place ? offset - phase->last_offset : 0);
}

/* Writes the phase's first transfer again, with the bits of `mask` inverted. */
static inline void iorig_rewrite_first(const iorig_phase *phase, IOR_size_t mask, IOR_size_t *words,
                                       const IOR_param_t *params) {
    for (size_t i = 0; i < (size_t)params->transferSize / sizeof *words; i++)
        words[i] = iorig_written_word(phase, phase->first_offset, i, params) ^ mask;
    phase->move(WRITE, phase->path, words, phase->first_offset, params);
}

static inline void iorig_read_back(const iorig_phase *phase, IOR_offset_t transfer, IOR_size_t mask,
                                   IOR_size_t *words, const IOR_param_t *params) {
    IOR_offset_t done = transfer * params->transferSize, block = params->blockSize;
    IOR_offset_t segment_size = iorig_file_size(params) / params->segmentCount;
    IOR_offset_t offset = phase->first_offset + done / block * segment_size + done % block;
    memset(words, 0, (size_t)params->transferSize);
    phase->move(WRITECHECK, phase->path, words, offset, params);
    for (size_t i = 0; i < (size_t)params->transferSize / sizeof *words; i++)
        if (words[i] != (iorig_written_word(phase, offset, i, params) ^ mask))
            iorig_fail("%s does not read back what it was given to write at offset %lld of \"%s\"",
                       phase->mover_name, offset + (IOR_offset_t)(i * sizeof *words), phase->path);
}

/* Transfers that are alike would pass even if all went to one place, and so would an old file. So
 * the first is inverted while they are read. */
static inline void iorig_prove_write(const iorig_phase *phase, MPI_Comm ranks,
                                     const IOR_param_t *params) {
    const IOR_size_t inverted = -1;
    struct stat status;
    if (stat(phase->path, &status) != 0)
        iorig_fail("%s left no file \"%s\": %s", phase->mover_name, phase->path, strerror(errno));
    IOR_size_t *words = iorig_allocate((size_t)params->transferSize);
    iorig_read_back(phase, 0, 0, words, params);
    MPI_Barrier(ranks);
    iorig_rewrite_first(phase, inverted, words, params);
    MPI_Barrier(ranks);
    for (IOR_offset_t transfer = 0; transfer < phase->transfers; transfer++)
        iorig_read_back(phase, transfer, transfer == 0 ? inverted : 0, words, params);
    MPI_Barrier(ranks);
    iorig_rewrite_first(phase, 0, words, params);
    free(words);
}

/* For get_file_size, which IOR calls on every rank after each timed phase. It gives the bytes of
 * data, since IOR would take a format's own bytes for a fault. */
static inline IOR_offset_t iorig_proven_size(const iorig_phase *phase, MPI_Comm ranks,
                                             const IOR_param_t *params) {
    if (params->dryRun)
        return params->expectedAggFileSize;
    if (phase->wrote && phase->transfers > 0)
        iorig_prove_write(phase, ranks, params);
    IOR_offset_t bytes = phase->transfers * params->transferSize;
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_LONG_LONG, MPI_SUM, ranks);
    return bytes;
}

#endif
