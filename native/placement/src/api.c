#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "placer.h"
#include "stand_in.h"

iorig_placement *iorig_placement_new(const char *directory, int rank, int ranks) {
    iorig_placement *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->chosen = settings_defaults();
    settings_read_environment(&self->chosen, &self->environment);
    if (directory)
        settings_set(&self->chosen, "under", directory, &self->environment);
    if (ranks && (rank < 0 || rank >= ranks)) {
        fail(&self->environment, "rank %d is not one of %d", rank, ranks);
    } else if (ranks) {
        self->chosen.rank = rank;
        self->chosen.ranks = ranks;
    }
    self->last = self->environment;
    return self;
}

void iorig_placement_free(iorig_placement *self) {
    if (!self)
        return;
    placer_unload(self);
    settings_free(&self->chosen);
    free(self);
}

int iorig_placement_set(iorig_placement *self, const char *name, const char *value) {
    *self->last.text = '\0';
    if (!settings_set(&self->chosen, name, value, &self->last))
        return -1;
    placer_unload(self);
    return 0;
}

const char *iorig_placement_error(const iorig_placement *self) {
    return *self->last.text ? self->last.text : NULL;
}

static int open_claimed(iorig_placement *self, const char *path, int flags, mode_t mode,
                        claim whose) {
    creation file = {AT_FDCWD, path, flags | O_CREAT, mode};
    inside_library = true;
    int descriptor = -1;
    /* The path may be anywhere, and the study does not come this way. */
    if (self->chosen.directories.count)
        fail(&self->last, STAND_IN_REASON);
    else
        descriptor = placer_create(self, &file, whose);
    if (descriptor < 0)
        descriptor = open(path, file.flags, mode);
    inside_library = false;
    return descriptor;
}

int iorig_placement_open(iorig_placement *self, const char *path, int flags, mode_t mode) {
    return open_claimed(self, path, flags, mode, (claim){.slot = NONE});
}

static claim shared_by(int sharers, const char *path) {
    return (claim){.sharers = sharers > 1 ? sharers : 1, .by_name = base_name(path)};
}

int iorig_placement_open_shared(iorig_placement *self, const char *path, int flags, mode_t mode,
                                int sharers) {
    return open_claimed(self, path, flags, mode, shared_by(sharers, path));
}

int iorig_placement_remove(iorig_placement *self, const char *path) {
    *self->last.text = '\0';
    return unlink(path);
}

int iorig_placement_read_back(iorig_placement *self, const char *path, int *targets, int capacity) {
    *self->last.text = '\0';
    return placer_mechanism(self)->read_back(&self->chosen, path, targets, capacity, &self->last);
}

int iorig_placement_plan(iorig_placement *self, int phase, int *targets, int capacity) {
    int unused;
    if (!placer_load(self, false))
        return -1;
    return placer_plan_own(self, (uint64_t)(phase > 0 ? phase : 0), self->members.ranks,
                           targets ? targets : &unused, targets ? capacity : 0);
}

int iorig_placement_plan_shared(iorig_placement *self, const char *path, int sharers, int *targets,
                                int capacity) {
    if (!placer_load(self, false) || !placer_plan_shared(self, shared_by(sharers, path)))
        return -1;
    for (int i = 0; i < self->target_count && i < capacity; i++)
        targets[i] = self->targets[i];
    return self->target_count;
}
