/* Reads a file's striping from Lustre's description of it. Pure. */
#ifndef AGGREGATION_STRIPES_H
#define AGGREGATION_STRIPES_H

#include <stddef.h>
#include <stdint.h>

#define LUSTRE_SUPER_MAGIC 0x0BD00BD0

/* Zero where unknown. */
struct stripes {
    int64_t size, count;
};

/* From the attribute `lustre.lov`. Of a composite layout, its last component holds the bulk of a
 * large file, so that one is taken. */
struct stripes stripes_from_lustre(const unsigned char *attribute, size_t length);

#endif
