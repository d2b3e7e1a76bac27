#include "stand_in.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "mechanism.h"
#include "paths.h"

static bool check_folder(const char *folder, problem *found) {
    char *marker;
    if (asprintf(&marker, "%s/" STAND_IN_MARKER, folder) < 0)
        return out_of_memory(found);
    bool is_marked = access(marker, F_OK) == 0;
    free(marker);
    return is_marked ||
           fail(found, STAND_IN_REASON ". %s is not such a folder, so unset directories", folder);
}

bool stand_in_check(const settings *chosen, problem *found) {
    bool sound = !chosen->directories.count || check_folder(chosen->under, found);
    for (int i = 0; sound && i < chosen->directories.count; i++)
        sound = check_folder(chosen->directories.items[i], found);
    return sound;
}

static bool survey(const settings *chosen, topology *map, problem *found) {
    for (target *each = map->targets; each < map->targets + map->target_count; each++) {
        if (each->index >= chosen->directories.count)
            return fail(found, "the site file has target %d, and there are only %d directories",
                        each->index, chosen->directories.count);
        const char *path = chosen->directories.items[each->index];
        struct statvfs room;
        if (access(path, W_OK | X_OK) || statvfs(path, &room)) {
            each->state = INACTIVE;
            continue;
        }
        double block = (double)room.f_frsize;
        bool is_full = (room.f_files && !room.f_favail) ||
                       lacks_room(chosen->min_free, block * (double)room.f_bavail,
                                  block * (double)room.f_blocks);
        each->state = is_full ? FULL : USABLE;
    }
    return true;
}

/* Directories on one device share it, as targets share a server. */
static bool discover(const settings *chosen, topology *map, problem *found) {
    for (int i = 0; i < chosen->directories.count; i++) {
        struct stat status;
        char device[32];
        if (stat(chosen->directories.items[i], &status))
            return fail(found, "%s: %s", chosen->directories.items[i], strerror(errno));
        snprintf(device, sizeof device, "device-%jx", (uintmax_t)status.st_dev);
        if (!topology_add_target(map, i, device, UNNAMED_NETWORK, found))
            return false;
    }
    return !chosen->survey || survey(chosen, map, found);
}

static bool name_data(const char *directory, const char *path, char *data) {
    uint64_t unique;
    return getrandom(&unique, sizeof unique, 0) == sizeof unique &&
           snprintf(data, PATH_MAX, "%s/%016" PRIx64 ".%.100s", directory, unique,
                    base_name(path)) < PATH_MAX;
}

/* Makes the link and reads it back. A mount may forbid following it, and a path may have too many
 * links already. If it is just gone, a peer has removed the file, as it may any. */
static bool link_to(const char *data, const creation *file, problem *found) {
    if (symlinkat(data, file->directory, file->path)) {
        /* The program's own open will meet the same, and tell the program. */
        if (errno != EEXIST && errno != ENOENT && errno != EACCES && errno != EROFS)
            fail(found, "cannot make a link: %s", strerror(errno));
        return false;
    }
    struct stat status;
    if (fstatat(file->directory, file->path, &status, 0) == 0 || errno == ENOENT)
        return true;
    fail(found, "its link cannot be followed: %s", strerror(errno));
    unlinkat(file->directory, file->path, 0);
    return false;
}

static int create_using(char data[PATH_MAX], const settings *chosen, const creation *file,
                        layout wanted, problem *found) {
    struct stat status;
    if (fstatat(file->directory, file->path, &status, AT_SYMLINK_NOFOLLOW) == 0 || errno != ENOENT)
        return -1;
    int index = wanted.indices[0];
    if (index >= chosen->directories.count) {
        fail(found, "there is no directory for target %d", index);
        return -1;
    }
    const char *directory = chosen->directories.items[index];
    errno = ENAMETOOLONG;
    int descriptor =
        name_data(directory, file->path, data) ? open(data, file->flags | O_EXCL, file->mode) : -1;
    if (descriptor < 0) {
        int error = errno;
        fail(found, "cannot create a file in %s: %s", directory, strerror(error));
        /* A file system that refuses O_DIRECT has made the file by then. */
        if (error == EINVAL)
            unlink(data);
        return -1;
    }
    if (link_to(data, file, found))
        return descriptor;
    close(descriptor);
    unlink(data);
    return -1;
}

static int create(const settings *chosen, const creation *file, layout wanted, problem *found) {
    /* The caller's stack may be small. */
    char *data = malloc(PATH_MAX);
    if (!data) {
        out_of_memory(found);
        return -1;
    }
    int descriptor = create_using(data, chosen, file, wanted, found);
    free(data);
    return descriptor;
}

/* Which of the directories the link leads into, or NONE. */
static int linked_target(const settings *chosen, const char *path) {
    char text[PATH_MAX];
    ssize_t length = readlink(path, text, sizeof text - 1);
    text[length > 0 ? length : 0] = '\0';
    for (int i = 0; i < chosen->directories.count; i++)
        if (is_below(text, chosen->directories.items[i]))
            return i;
    return NONE;
}

/* A file that was not placed counts for the first directory on its device, if there is one. */
static int read_back(const settings *chosen, const char *path, int *indices, int capacity,
                     problem *found) {
    struct stat file, directory;
    int index = linked_target(chosen, path);
    if (index == NONE && stat(path, &file)) {
        fail(found, "%s", strerror(errno));
        return -1;
    }
    for (int i = 0; index == NONE && i < chosen->directories.count; i++)
        if (stat(chosen->directories.items[i], &directory) == 0 && directory.st_dev == file.st_dev)
            index = i;
    if (index != NONE && capacity > 0)
        *indices = index;
    return index != NONE;
}

const mechanism DIRECTORIES = {
    .discover = discover,
    .survey = survey,
    .create = create,
    .read_back = read_back,
};
