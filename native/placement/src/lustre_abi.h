/* What we need of Lustre's interface to user space. Unused fields are padding. */
#ifndef PLACEMENT_LUSTRE_ABI_H
#define PLACEMENT_LUSTRE_ABI_H

#include <fcntl.h>
#include <stdint.h>
#include <sys/ioctl.h>

#define LUSTRE_FILE_SYSTEM 0x0BD00BD0
#define LUSTRE_LAYOUT_ATTRIBUTE "lustre.lov"

/* O_LOV_DELAY_CREATE: a new file gets no layout until it is given one. */
#define LUSTRE_DELAY_LAYOUT (O_NOCTTY | FASYNC)

#define LUSTRE_SET_LAYOUT _IOW('f', 154, long)
#define LUSTRE_TARGET_STATUS _IOWR('f', 164, void *)
#define LUSTRE_TARGET_COUNT _IOR('f', 168, long)
#define LUSTRE_CLIENT_NAME _IOR('f', 127, char[LUSTRE_NAME_BYTES])
/* The only number before 2.15 (LU-13107). Later clients log a complaint when it is used. */
#define LUSTRE_OLD_CLIENT_NAME _IOWR('f', 131, long)

enum {
    LUSTRE_NAME_BYTES = 128,
    LAYOUT_PLAIN = 0x0BD10BD0,
    LAYOUT_POOLED = 0x0BD30BD0,
    LAYOUT_LISTED = 0x0BD50BD0,
    LAYOUT_COMPOSITE = 0x0BD60BD0,
    PATTERN_RAID0 = 1,
    COMPONENT_IN_USE = 0x10,
    REQUEST_VERSION = 0x00010004,
    REQUEST_OF_OST = 2,
    REQUEST_WITHOUT_WAITING = 4,
    STATE_UNFIT = 0x01 | 0x02 | 0x04, /* Degraded, read-only, or closed to new objects. */
    STATE_EXHAUSTED = 0x20 | 0x40,    /* Out of space, or of inodes. */
};

/* lov_user_md_v3. A plain layout ends before the pool. */
typedef struct {
    uint32_t magic, pattern;
    char object[16];
    uint32_t stripe_size;
    uint16_t stripe_count, first_target;
    char pool[16];
} lustre_layout;

/* lov_user_ost_data_v1 */
typedef struct {
    char object[20];
    uint32_t target;
} lustre_stripe;

/* lov_comp_md_v1 */
typedef struct {
    char before[14];
    uint16_t count;
    char after[16];
} lustre_composite;

/* lov_comp_md_entry_v1 */
typedef struct {
    uint32_t id, flags;
    char extent[16];
    uint32_t offset, size;
    char after[16];
} lustre_component;

/* obd_statfs */
typedef struct {
    uint64_t type, blocks, free_blocks, available_blocks, files, free_files;
    char id[40];
    uint32_t block_bytes, name_bytes;
    uint64_t largest_object;
    uint32_t state;
    char after[36];
} lustre_status;

/* obd_ioctl_data, followed by the two arguments that the status request carries. */
typedef struct {
    uint32_t length, version;
    uint64_t unused[59];
    struct {
        uint32_t length;
        void *address;
    } outputs[2], inputs[4];
    struct {
        uint32_t value, padding;
    } kind, index;
} lustre_request;

_Static_assert(sizeof(lustre_layout) == 48 && sizeof(lustre_stripe) == 24 &&
                   sizeof(lustre_composite) == 32 && sizeof(lustre_component) == 48 &&
                   sizeof(lustre_status) == 144,
               "a structure differs from Lustre's");

#endif
