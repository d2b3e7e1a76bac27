#include "watch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lustre_abi.h"
#include "paths.h"
#include "roles.h"

/* Each of thousands of ranks may have the same to say about each of its files. */
enum { MOST_COMPLAINTS = 3 };
/* Less than MAX_HANDLE_SZ, since a library that is loaded late gets little thread-local storage. */
enum { HANDLE_BYTES = 48 };

_Thread_local collective_open current_open __attribute__((tls_model("initial-exec")));

static struct {
    pthread_mutex_t lock;
    iorig_placement *_Atomic placer;
    char real_root[PATH_MAX];
    struct stat standard_error;
    long unplaced;
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool is_same_file(const struct stat *one, const struct stat *other) {
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* A program that has closed its standard error may have data under that number, and a pipe that
 * has lost its reader would kill it. */
static bool may_print(void) {
    struct stat now;
    struct pollfd broken = {.fd = STDERR_FILENO};
    return fstat(STDERR_FILENO, &now) == 0 && is_same_file(&now, &watch.standard_error) &&
           poll(&broken, 1, 0) == 0;
}

static void lock(void) {
    pthread_mutex_lock(&watch.lock);
}

static void unlock(void) {
    pthread_mutex_unlock(&watch.lock);
}

static void after_fork(void) {
    watch.unplaced = 0;
    unlock();
}

/* Before the program can change its directory or its environment, and never from a hook, whose
 * caller may be the allocator. */
__attribute__((constructor)) static void begin(void) {
    const char *under = getenv(SETTING_PREFIX "UNDER");
    if (!under || !*under)
        return;
    int error = errno;
    fstat(STDERR_FILENO, &watch.standard_error);
    iorig_placement *placer = iorig_placement_new(NULL, 0, 0);
    if (placer && placer->chosen.under && resolve_links(placer->chosen.under, watch.real_root)) {
        pthread_atfork(lock, unlock, after_fork);
        watch.placer = placer;
    } else {
        if (may_print())
            dprintf(STDERR_FILENO, "iorig-placement: not placed: anything: cannot resolve %s\n",
                    under);
        iorig_placement_free(placer);
    }
    errno = error;
}

const settings *watched_settings(void) {
    return watch.placer && !inside_library ? &watch.placer->chosen : NULL;
}

__attribute__((destructor)) static void sum_up(void) {
    if (watch.unplaced > MOST_COMPLAINTS && may_print())
        dprintf(STDERR_FILENO, "iorig-placement: not placed: %ld more files\n",
                watch.unplaced - MOST_COMPLAINTS);
}

static bool directory_name(int directory, char *name) {
    if (directory == AT_FDCWD)
        return getcwd(name, PATH_MAX);
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", directory);
    ssize_t length = readlink(link, name, PATH_MAX - 1);
    name[length > 0 ? length : 0] = '\0';
    return *name == '/';
}

/* A directory's handle. Unlike its inode number, it never passes to a later directory. */
typedef struct {
    int mount;
    _Alignas(struct file_handle) char handle[sizeof(struct file_handle) + HANDLE_BYTES];
} identity;

static bool identify(int directory, identity *found) {
    *found = (identity){0};
    struct file_handle *handle = (struct file_handle *)found->handle;
    handle->handle_bytes = HANDLE_BYTES;
    return name_to_handle_at(directory, "", handle, &found->mount, AT_EMPTY_PATH) == 0;
}

/* By its name alone, which is quick. Asking /proc for a descriptor's name is not, so the last
 * directory that proved to be elsewhere is remembered. Inlined, it would keep its buffer on the
 * stack while the file is placed, and a thread may have only 16 KiB. */
__attribute__((noinline)) static bool seems_watched(const creation *file, const settings *chosen) {
    static _Thread_local identity elsewhere __attribute__((tls_model("initial-exec")));
    char absolute[PATH_MAX];
    identity parent;
    bool is_relative = *file->path != '/';
    bool is_entry = file->directory != AT_FDCWD && !strchr(file->path, '/') &&
                    identify(file->directory, &parent);
    if (is_entry && memcmp(&parent, &elsewhere, sizeof parent) == 0)
        return false;
    if ((is_relative && !directory_name(file->directory, absolute)) ||
        !append_path(absolute, file->path))
        return false;
    if (is_below(absolute, chosen->under) || is_below(absolute, watch.real_root))
        return true;
    if (is_entry)
        elsewhere = parent;
    return false;
}

/* A link inside the watched directory may lead out of it. */
static bool is_really_watched(const creation *file, char *absolute) {
    char *parent;
    const char *name = base_name(file->path);
    *absolute = '\0';
    if ((*file->path != '/' && !directory_name(file->directory, absolute)) ||
        asprintf(&parent, "%s/%.*s", absolute, (int)(name - file->path), file->path) < 0)
        return false;
    bool is_resolved = realpath(parent, absolute) && append_path(absolute, name);
    free(parent);
    return is_resolved && is_below(absolute, watch.real_root);
}

/* ROMIO takes a driver's prefix, such as "ufs:", off the name. */
static bool is_named_by(const char *given, const char *path) {
    const char *colon = strchr(given, ':');
    return strcmp(base_name(given), base_name(path)) == 0 || (colon && !strcmp(colon + 1, path));
}

static claim claim_of(const settings *chosen, const char *absolute, int subfile) {
    if (current_open.path && current_open.ranks > 1)
        return (claim){.sharers = current_open.ranks};
    if (is_declared_shared(chosen, absolute)) {
        int ranks = placer_load(watch.placer, true) ? watch.placer->members.ranks : 1;
        return (claim){.sharers = ranks, .by_name = base_name(absolute)};
    }
    /* Only some ranks make ADIOS2's subfiles, and their ranks may all fall on the same targets. */
    return subfile != NONE ? (claim){.slot = subfile} : (claim){.slot = NONE, .process = getpid()};
}

static void report(const char *path, bool was_created) {
    const iorig_placement *placer = watch.placer;
    if (*placer->last.text) {
        if (++watch.unplaced <= MOST_COMPLAINTS && may_print())
            dprintf(STDERR_FILENO, "iorig-placement: not placed: %s: %s\n", path,
                    placer->last.text);
    } else if (was_created && placer->chosen.verbose && may_print()) {
        problem line = {""};
        for (int i = 0; i < placer->target_count; i++)
            fail(&line, "%s %d", line.text, placer->targets[i]);
        dprintf(STDERR_FILENO, "iorig-placement: placed: %s:%s\n", path, line.text);
    }
}

static int place(const creation *file, const settings *chosen, const char *absolute) {
    /* It takes a lock of the loader's, which must not be waited for under ours. */
    int subfile = subfile_number(absolute);
    lock();
    int descriptor = placer_create(watch.placer, file, claim_of(chosen, absolute, subfile));
    report(absolute, descriptor >= 0);
    unlock();
    return descriptor;
}

static int create_watched(const creation *file, const settings *chosen) {
    /* A shared file may exist and still be waiting for its layout. */
    if (!chosen->shared.count && faccessat(file->directory, file->path, F_OK, AT_EACCESS) == 0)
        return -1;
    /* Inside MPI_File_open, any other file is the MPI library's own. */
    if (current_open.path && !is_named_by(current_open.path, file->path))
        return -1;
    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    inside_library = true;
    char *absolute = malloc(PATH_MAX);
    bool is_ours = absolute && is_really_watched(file, absolute) && !is_ignored(chosen, absolute);
    int descriptor = is_ours ? place(file, chosen, absolute) : -1;
    free(absolute);
    inside_library = false;
    pthread_setcancelstate(cancellation, NULL);
    return descriptor;
}

int watch_create(const creation *file) {
    const settings *chosen = watched_settings();
    /* A program that delays the layout is about to set one of its own. */
    if (!chosen || !file->path || file->flags & (O_PATH | O_DIRECTORY) ||
        (file->flags & LUSTRE_DELAY_LAYOUT) == LUSTRE_DELAY_LAYOUT)
        return -1;
    int error = errno;
    int descriptor = seems_watched(file, chosen) ? create_watched(file, chosen) : -1;
    errno = error;
    return descriptor;
}
