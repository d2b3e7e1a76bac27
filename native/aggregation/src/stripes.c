#include "stripes.h"

/* From lustre_user.h, which only machines with a Lustre client have. */
enum { MAGIC_V1 = 0x0BD10BD0, MAGIC_V3 = 0x0BD30BD0, MAGIC_COMPOSITE = 0x0BD60BD0 };
enum { HEADER_BYTES = 32, STRIPE_SIZE_AT = 24, STRIPE_COUNT_AT = 28, MAX_STRIPE_COUNT = 2000 };
enum { ENTRY_COUNT_AT = 14, ENTRY_BYTES = 48, ENTRY_LAYOUT_AT = 24 };

static uint32_t little_endian(const unsigned char *bytes, int width) {
    uint32_t value = 0;
    while (width--)
        value = value << 8 | bytes[width];
    return value;
}

static struct stripes plain(const unsigned char *layout, size_t length) {
    uint32_t magic = length < HEADER_BYTES ? 0 : little_endian(layout, 4);
    if (magic != MAGIC_V1 && magic != MAGIC_V3)
        return (struct stripes){0};
    /* A component that has no objects yet may give its count as -1, for "all". */
    uint32_t count = little_endian(layout + STRIPE_COUNT_AT, 2);
    return (struct stripes){little_endian(layout + STRIPE_SIZE_AT, 4),
                            count <= MAX_STRIPE_COUNT ? count : 0};
}

struct stripes stripes_from_lustre(const unsigned char *attribute, size_t length) {
    if (length < HEADER_BYTES || little_endian(attribute, 4) != MAGIC_COMPOSITE)
        return plain(attribute, length);
    size_t entries = little_endian(attribute + ENTRY_COUNT_AT, 2);
    if (entries == 0 || HEADER_BYTES + entries * ENTRY_BYTES > length)
        return (struct stripes){0};
    const unsigned char *last = attribute + HEADER_BYTES + (entries - 1) * ENTRY_BYTES;
    size_t start = little_endian(last + ENTRY_LAYOUT_AT, 4);
    return start < length ? plain(attribute + start, length - start) : (struct stripes){0};
}
