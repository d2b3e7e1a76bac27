/* Layouts are set by ioctl. Set as an attribute, OST 0 would mean "any" to older clients. */
#include <errno.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "lustre_abi.h"
#include "lustre_targets.h"
#include "mechanism.h"

typedef struct {
    int *indices;
    int count, capacity;
} targets_read;

static void decode_plain(const char *bytes, size_t length, targets_read *result) {
    lustre_layout header;
    size_t start = offsetof(lustre_layout, pool);
    if (length < start)
        return;
    memcpy(&header, bytes, start);
    if (header.magic == LAYOUT_POOLED || header.magic == LAYOUT_LISTED)
        start = sizeof header;
    else if (header.magic != LAYOUT_PLAIN)
        return;
    lustre_stripe stripe;
    for (int i = 0; i < header.stripe_count && start + sizeof stripe <= length; i++) {
        memcpy(&stripe, bytes + start, sizeof stripe);
        start += sizeof stripe;
        if (result->count < result->capacity)
            result->indices[result->count] = (int)stripe.target;
        result->count++;
    }
}

/* Of a composite layout, the components that have objects, one after the other. */
static void decode(const char *bytes, size_t length, targets_read *result) {
    lustre_composite header;
    uint32_t magic;
    if (length < sizeof header)
        return;
    memcpy(&magic, bytes, sizeof magic);
    if (magic != LAYOUT_COMPOSITE) {
        decode_plain(bytes, length, result);
        return;
    }
    memcpy(&header, bytes, sizeof header);
    lustre_component part;
    size_t start = sizeof header;
    for (int i = 0; i < header.count && start + sizeof part <= length; i++, start += sizeof part) {
        memcpy(&part, bytes + start, sizeof part);
        if (part.flags & COMPONENT_IN_USE && (size_t)part.offset + part.size <= length)
            decode_plain(bytes + part.offset, part.size, result);
    }
}

/* By path if there is one, or else by descriptor. */
static int read_targets(const char *path, int descriptor, int *indices, int capacity,
                        problem *found) {
    char *bytes = malloc(XATTR_SIZE_MAX);
    ssize_t length = !bytes ? -1
                     : path ? getxattr(path, LUSTRE_LAYOUT_ATTRIBUTE, bytes, XATTR_SIZE_MAX)
                            : fgetxattr(descriptor, LUSTRE_LAYOUT_ATTRIBUTE, bytes, XATTR_SIZE_MAX);
    targets_read result = {.indices = indices, .capacity = capacity};
    if (length >= 0) {
        decode(bytes, (size_t)length, &result);
    } else if (errno != ENODATA) {
        fail(found, "cannot read its Lustre layout: %s", strerror(errno));
        result.count = -1;
    }
    free(bytes);
    return result.count;
}

static int read_back(const settings *chosen, const char *path, int *indices, int capacity,
                     problem *found) {
    return read_targets(path, -1, indices, capacity, found);
}

/* Returns 0 or an errno. As a list even for one target: given only a first target, Lustre moves
 * on to another in silence. */
static int set_layout(int descriptor, const settings *chosen, layout wanted) {
    struct {
        lustre_layout header;
        lustre_stripe stripes[];
    } *request = calloc(1, sizeof *request + (size_t)wanted.count * sizeof(lustre_stripe));
    if (!request)
        return ENOMEM;
    request->header = (lustre_layout){.magic = LAYOUT_LISTED,
                                      .pattern = PATTERN_RAID0,
                                      .stripe_size = chosen->stripe_size,
                                      .stripe_count = (uint16_t)wanted.count,
                                      .first_target = (uint16_t)wanted.indices[0]};
    for (int i = 0; i < wanted.count; i++)
        request->stripes[i].target = (uint32_t)wanted.indices[i];
    int error = ioctl(descriptor, LUSTRE_SET_LAYOUT, request) < 0 ? errno : 0;
    free(request);
    return error;
}

static bool verify(int descriptor, layout wanted, problem *found) {
    size_t bytes = (size_t)wanted.count * sizeof(int);
    int *actual = malloc(bytes);
    if (!actual)
        return out_of_memory(found);
    int count = read_targets(NULL, descriptor, actual, wanted.count, found);
    bool same = count == wanted.count && memcmp(actual, wanted.indices, bytes) == 0;
    if (!same && count >= 0)
        fail(found, "it has %d stripes from target %d, where %d from target %d were asked for",
             count, count ? actual[0] : NONE, wanted.count, wanted.indices[0]);
    free(actual);
    return same;
}

/* Asked without opening the file: a close drops the process's locks on it, and ends a pipe. */
static bool awaits_layout(const creation *file) {
    struct stat status;
    char *path;
    bool is_complete = file->directory == AT_FDCWD || *file->path == '/';
    if (fstatat(file->directory, file->path, &status, AT_SYMLINK_NOFOLLOW) ||
        !S_ISREG(status.st_mode) || status.st_size ||
        (is_complete ? asprintf(&path, "%s", file->path)
                     : asprintf(&path, "/proc/self/fd/%d/%s", file->directory, file->path)) < 0)
        return false;
    problem ignored;
    int count = read_targets(path, -1, NULL, 0, &ignored);
    free(path);
    return count == 0;
}

/* A peer has created the file and may not have set its layout yet. Our plain open would then give
 * it the default one. So we set the layout too, and Lustre keeps whichever comes first. */
static void help_peer(const settings *chosen, const creation *file, layout wanted) {
    int flags = O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC | LUSTRE_DELAY_LAYOUT;
    int descriptor = awaits_layout(file) ? openat(file->directory, file->path, flags) : -1;
    if (descriptor < 0)
        return;
    set_layout(descriptor, chosen, wanted);
    close(descriptor);
}

/* A file without a layout takes no data, and gets the default one when it is opened again. */
static int reopen(const creation *file) {
    int descriptor =
        openat(file->directory, file->path, file->flags & ~(O_CREAT | O_EXCL | O_TRUNC));
    /* Only a file's creator may write to it against its mode, so no peer has it open. */
    if (descriptor < 0 && (errno == EACCES || file->flags & O_EXCL))
        unlinkat(file->directory, file->path, 0);
    return descriptor;
}

static int create(const settings *chosen, const creation *file, layout wanted, problem *found) {
    int flags = file->flags | O_EXCL | LUSTRE_DELAY_LAYOUT;
    int descriptor = openat(file->directory, file->path, flags, file->mode);
    if (descriptor < 0) {
        if (errno == EEXIST && wanted.is_shared && !(file->flags & O_EXCL))
            help_peer(chosen, file, wanted);
        return -1;
    }
    int error = set_layout(descriptor, chosen, wanted);
    if (!error) {
        verify(descriptor, wanted, found);
        return descriptor;
    }
    if (error != EEXIST)
        fail(found, "Lustre refused %d stripes from target %d: %s", wanted.count, wanted.indices[0],
             strerror(error));
    else if (!verify(descriptor, wanted, found))
        fail(found, "another process opened it first; if ranks share it, name it in the setting "
                    "shared");
    close(descriptor);
    return reopen(file);
}

const mechanism LUSTRE = {
    .discover = lustre_discover,
    .survey = lustre_survey,
    .create = create,
    .read_back = read_back,
    .can_stripe = true,
};
