#include "lustre_targets.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "lustre_abi.h"
#include "mechanism.h"

static int open_file_system(const settings *chosen, problem *found) {
    struct statfs status;
    int descriptor = open(chosen->under, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
        fail(found, "cannot open %s: %s", chosen->under, strerror(errno));
    } else if (fstatfs(descriptor, &status) || status.f_type != LUSTRE_FILE_SYSTEM) {
        fail(found, "%s is not on Lustre", chosen->under);
        close(descriptor);
        return -1;
    }
    return descriptor;
}

/* Returns 0 or an errno: EAGAIN for an index that is not in use, ENODEV past the last, and
 * others for a target that does not answer. */
static int ask(int descriptor, int index, lustre_status *status) {
    char uuid[40];
    lustre_request request = {
        .length = sizeof request,
        .version = REQUEST_VERSION,
        .outputs = {{sizeof *status, status}, {sizeof uuid, uuid}},
        .inputs = {{.length = sizeof(uint32_t)}, {.length = sizeof(uint32_t)}},
        .kind.value = REQUEST_OF_OST | REQUEST_WITHOUT_WAITING,
        .index.value = (uint32_t)index,
    };
    return ioctl(descriptor, LUSTRE_TARGET_STATUS, &request) < 0 ? errno : 0;
}

static target_state state_of(int error, const lustre_status *status, reserve least) {
    if (error || status->state & STATE_UNFIT)
        return INACTIVE;
    double block = status->block_bytes;
    bool is_full =
        status->state & STATE_EXHAUSTED ||
        lacks_room(least, block * (double)status->available_blocks, block * (double)status->blocks);
    return is_full ? FULL : USABLE;
}

/* Under /proc before Lustre 2.12. The client's name is FSNAME-clilov-INSTANCE. */
static int open_connection(const char *client, int index) {
    static const char *const ROOTS[] = {"/sys", "/proc"};
    const char *middle = strstr(client, "-clilov-");
    int descriptor = -1;
    for (int i = 0; middle && descriptor < 0 && i < COUNT_OF(ROOTS); i++) {
        char path[256];
        snprintf(path, sizeof path, "%s/fs/lustre/osc/%.*s-OST%04x-osc%s/ost_conn_uuid", ROOTS[i],
                 (int)(middle - client), client, (unsigned)index, strrchr(client, '-'));
        descriptor = open(path, O_RDONLY | O_CLOEXEC);
    }
    return descriptor;
}

/* The address of the server that has the target now, such as 10.1.0.7@o2ib1. */
static bool read_server(const char *client, int index, char *address, size_t capacity) {
    int descriptor = open_connection(client, index);
    if (descriptor < 0)
        return false;
    ssize_t length = read(descriptor, address, capacity - 1);
    close(descriptor);
    address[length > 0 ? length : 0] = '\0';
    address[strcspn(address, "\n")] = '\0';
    return strchr(address, '@');
}

bool lustre_discover(const settings *chosen, topology *map, problem *found) {
    int descriptor = open_file_system(chosen, found);
    if (descriptor < 0)
        return false;
    char client[LUSTRE_NAME_BYTES] = "", server[128];
    if (ioctl(descriptor, LUSTRE_CLIENT_NAME, client) < 0)
        ioctl(descriptor, LUSTRE_OLD_CLIENT_NAME, client);
    /* Going in, 0 asks about OSTs. Indices may have gaps, which older clients count too. */
    int most = 0;
    bool sound = ioctl(descriptor, LUSTRE_TARGET_COUNT, &most) == 0 ||
                 fail(found, "Lustre does not tell its number of OSTs: %s", strerror(errno));
    for (int index = 0; sound && map->target_count < most && index <= MAX_TARGET_INDEX; index++) {
        lustre_status status = {0};
        int error = ask(descriptor, index, &status);
        if (error == ENODEV)
            break;
        if (error == EAGAIN)
            continue;
        bool is_known = read_server(client, index, server, sizeof server);
        if (!is_known) {
            snprintf(server, sizeof server, "unknown-%d", index);
            /* An OST that does not answer may never have been connected, and gets no files. */
            map->targets_without_server += !error;
        }
        sound = topology_add_target(map, index, server,
                                    is_known ? strchr(server, '@') + 1 : UNNAMED_NETWORK, found);
        if (sound && chosen->survey)
            topology_target(map, index)->state = state_of(error, &status, chosen->min_free);
    }
    close(descriptor);
    return sound;
}

bool lustre_survey(const settings *chosen, topology *map, problem *found) {
    int descriptor = open_file_system(chosen, found);
    if (descriptor < 0)
        return false;
    for (target *each = map->targets; each < map->targets + map->target_count; each++) {
        lustre_status status = {0};
        each->state = state_of(ask(descriptor, each->index, &status), &status, chosen->min_free);
    }
    close(descriptor);
    return true;
}
