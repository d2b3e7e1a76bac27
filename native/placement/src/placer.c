#include "placer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "site.h"
#include "stand_in.h"

/* Targets fill up and fail while a program runs. */
enum { FRESH_SECONDS = 300 };

_Thread_local bool inside_library __attribute__((tls_model("initial-exec")));

const mechanism *placer_mechanism(const iorig_placement *self) {
    return self->chosen.directories.count ? &DIRECTORIES : &LUSTRE;
}

static bool find_topology(iorig_placement *self, const char *site, problem *found) {
    const settings *chosen = &self->chosen;
    const mechanism *storage = placer_mechanism(self);
    topology *map = &self->map;
    if (!site_read(chosen->site, site, SITE_SERVERS, map, found))
        return false;
    bool known = map->target_count ? !chosen->survey || storage->survey(chosen, map, found)
                                   : storage->discover(chosen, map, found);
    return known && site_read(chosen->site, site, SITE_ROUTERS, map, found) &&
           site_read(chosen->site, site, SITE_CLIENTS, map, found);
}

bool placer_load_topology(iorig_placement *self) {
    problem *found = &self->last;
    placer_unload(self);
    if (*self->environment.text)
        return fail(found, "%s", self->environment.text);
    if (!self->chosen.under)
        return fail(found, "no directory was given");
    if (!stand_in_check(&self->chosen, found))
        return false;
    char *site = self->chosen.site ? site_load(self->chosen.site, found) : NULL;
    bool sound = (site || !self->chosen.site) && find_topology(self, site ? site : "", found);
    free(site);
    return sound;
}

/* Neighbouring OSTs often share a server, so a blind plan could be worse than Lustre's own. */
bool placer_knows_servers(iorig_placement *self) {
    return !self->map.targets_without_server ||
           fail(&self->last,
                "Lustre does not tell the server of %d of its %d OSTs, as when a container hides "
                "/sys/fs/lustre; list the servers in a site file, which `iorig-placement survey` "
                "prints on a host that can see them",
                self->map.targets_without_server, self->map.target_count);
}

static bool load(iorig_placement *self, bool as_member) {
    problem *found = &self->last;
    return placer_load_topology(self) && placer_knows_servers(self) &&
           job_describe(&self->members, &self->chosen, &self->map, as_member, found) &&
           ((self->state = balancer_new(&self->map, self->chosen.weigh)) || out_of_memory(found));
}

bool placer_load(iorig_placement *self, bool as_member) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (!self->is_loaded || as_member != self->loaded_as_member ||
        now.tv_sec - self->loaded_at > FRESH_SECONDS) {
        if (!load(self, as_member))
            self->unusable = self->last;
        self->is_loaded = true;
        self->loaded_as_member = as_member;
        self->loaded_at = now.tv_sec;
    }
    self->last = self->unusable;
    return self->state;
}

void placer_unload(iorig_placement *self) {
    balancer_free(self->state);
    self->state = NULL;
    job_free(&self->members);
    topology_free(&self->map);
    *self->unusable.text = '\0';
    self->is_loaded = false;
}

/* All ranks have the same directory and jobs mostly differ in it, so they start apart. */
static uint64_t first_start(const settings *chosen) {
    return chosen->start != NONE ? (uint64_t)chosen->start : hash_of(chosen->under);
}

static bool too_few(iorig_placement *self, int wanted) {
    int counts[] = {[USABLE] = 0, [INACTIVE] = 0, [FULL] = 0};
    for (int i = 0; i < self->map.target_count; i++)
        counts[self->map.targets[i].state]++;
    return fail(&self->last,
                "%d usable targets are within reach, and it needs %d; of all %d, %d are inactive "
                "and %d full",
                self->target_count, wanted, self->map.target_count, counts[INACTIVE], counts[FULL]);
}

int placer_plan_own(iorig_placement *self, uint64_t phase, int ranks, int *all, int capacity) {
    const job *members = &self->members;
    int stripes = placer_mechanism(self)->can_stripe ? self->chosen.stripe_count : 1, count = 0;
    uint64_t earlier = phase * (uint64_t)members->ranks * (uint64_t)stripes;
    balancer_begin_phase(self->state, first_start(&self->chosen) + earlier);
    for (int rank = 0; rank < ranks; rank++) {
        const reach *ways = job_reach(members, &self->map, rank % members->ranks);
        self->target_count = balancer_place(self->state, ways, stripes, self->targets);
        /* Another rank's want of targets is no reason to leave this one's file unplaced. */
        if (self->target_count < stripes && (all || rank == ranks - 1)) {
            too_few(self, stripes);
            return -1;
        }
        for (int i = 0; i < self->target_count; i++, count++)
            if (count < capacity)
                all[count] = self->targets[i];
    }
    return count;
}

bool placer_plan_shared(iorig_placement *self, claim whose) {
    const job *members = &self->members;
    int stripes = self->chosen.shared_stripe_count;
    if (!stripes)
        stripes = whose.sharers < MAX_STRIPES ? whose.sharers : MAX_STRIPES;
    /* Groups of consecutive ranks, each with a file, take consecutive stretches of the cycle. */
    uint64_t ranks_before = self->shared_files * (uint64_t)members->ranks + (uint64_t)members->rank;
    uint64_t offset = whose.by_name ? hash_of(whose.by_name)
                                    : ranks_before * (uint64_t)stripes / (uint64_t)whose.sharers;
    reach common = {0};
    bool is_routed = members->reach_of_rank;
    bool sound = !is_routed || job_common_reach(members, &self->map, &common, &self->last);
    balancer_begin_phase(self->state, first_start(&self->chosen) + offset);
    self->target_count =
        balancer_place(self->state, is_routed ? &common : NULL, stripes, self->targets);
    free(common.routes);
    return sound && (self->target_count || too_few(self, 1));
}

/* Without a launcher every process is rank 0 of 1, and all their first files would meet. The
 * number is hashed because a script's processes are often a fixed step apart. */
static uint64_t first_phase(const iorig_placement *self, pid_t process) {
    if (!process || self->members.ranks > 1 || self->chosen.start != NONE)
        return 0;
    char digits[16];
    snprintf(digits, sizeof digits, "%d", process);
    return hash_of(digits);
}

static bool plan(iorig_placement *self, claim whose) {
    if (!placer_load(self, true))
        return false;
    if (whose.sharers)
        return placer_plan_shared(self, whose);
    int slot = whose.slot == NONE ? self->members.rank : whose.slot;
    uint64_t phase = first_phase(self, whose.process) + self->own_files;
    return placer_plan_own(self, phase, slot + 1, NULL, 0) >= 0;
}

static bool is_absent(const creation *file) {
    struct stat status;
    return fstatat(file->directory, file->path, &status, AT_SYMLINK_NOFOLLOW) && errno == ENOENT;
}

int placer_create(iorig_placement *self, const creation *file, claim whose) {
    const mechanism *storage = placer_mechanism(self);
    int descriptor = -1;
    bool planned = whose.sharers && !storage->can_stripe
                       ? fail(&self->last, "a shared file cannot be spread over directories")
                       : plan(self, whose);
    if (planned) {
        layout wanted = {self->targets, self->target_count, .is_shared = whose.sharers};
        descriptor = storage->create(&self->chosen, file, wanted, &self->last);
    } else if (!is_absent(file)) {
        *self->last.text = '\0';
    }
    /* A file that fell back counts too, or this rank would be a phase behind from here on. */
    if ((descriptor >= 0 || *self->last.text) && !whose.by_name)
        ++*(whose.sharers ? &self->shared_files : &self->own_files);
    return descriptor;
}
