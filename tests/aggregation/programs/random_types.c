#include "random_types.h"

#include <stdlib.h>

enum { MOST = 5 };

struct blocks {
    int count, lengths[MOST], places[MOST];
    MPI_Aint addresses[MOST];
};

static MPI_Aint extent_of(MPI_Datatype type) {
    MPI_Aint lower, extent;
    MPI_Type_get_extent(type, &lower, &extent);
    return extent;
}

/* `length` is that of all blocks, or 0 for various lengths, empty blocks among them. */
static struct blocks random_blocks(dice *state, MPI_Aint extent, int length, bool shuffled) {
    struct blocks blocks = {.count = roll(state, 1, MOST)};
    for (int i = 0, place = 0; i < blocks.count; i++) {
        int at = shuffled ? blocks.count - 1 - i : i;
        place += roll(state, 0, 2);
        blocks.lengths[at] = length ? length : roll(state, i == 0, 3);
        blocks.places[at] = place;
        blocks.addresses[at] = place * extent;
        place += blocks.lengths[at];
    }
    return blocks;
}

static MPI_Datatype random_subarray(dice *state, MPI_Datatype inner, bool large_counts) {
    int dimensions = roll(state, 1, 3), sizes[3], parts[3], starts[3];
    int order = roll(state, 0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    for (int i = 0; i < dimensions; i++) {
        sizes[i] = roll(state, 1, 8 / dimensions + 1);
        parts[i] = roll(state, 1, sizes[i]);
        starts[i] = roll(state, 0, sizes[i] - parts[i]);
    }
    MPI_Datatype type;
    (void)large_counts;
#if MPI_VERSION >= 4
    if (large_counts) {
        MPI_Count large[3][3];
        for (int i = 0; i < dimensions; i++)
            large[0][i] = sizes[i], large[1][i] = parts[i], large[2][i] = starts[i];
        MPI_Type_create_subarray_c(dimensions, large[0], large[1], large[2], order, inner, &type);
        return type;
    }
#endif
    MPI_Type_create_subarray(dimensions, sizes, parts, starts, order, inner, &type);
    return type;
}

static MPI_Datatype random_darray(dice *state, MPI_Datatype inner) {
    static const int kinds[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    int dimensions = roll(state, 1, 2), sizes[2], kind[2], block[2], grid[2], processes = 1,
        place = 0;
    for (int i = 0; i < dimensions; i++) {
        sizes[i] = roll(state, 3, 14 / dimensions);
        kind[i] = kinds[roll(state, 0, 2)];
        grid[i] = kind[i] == MPI_DISTRIBUTE_NONE ? 1 : roll(state, 1, 3);
        int usual = kind[i] == MPI_DISTRIBUTE_CYCLIC ? 1 : (sizes[i] + grid[i] - 1) / grid[i];
        int extra = kind[i] == MPI_DISTRIBUTE_NONE ? 0 : roll(state, 0, 2);
        block[i] = extra ? usual + extra : MPI_DISTRIBUTE_DFLT_DARG;
        int last_with_data = (sizes[i] - 1) / (usual + extra);
        place = place * grid[i] +
                roll(state, 0, last_with_data < grid[i] ? last_with_data : grid[i] - 1);
        processes *= grid[i];
    }
    MPI_Datatype type;
    MPI_Type_create_darray(processes, place, dimensions, sizes, kind, block, grid,
                           roll(state, 0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN, inner, &type);
    return type;
}

static MPI_Datatype random_struct(dice *state, MPI_Datatype inner, MPI_Datatype element) {
    int lengths[] = {roll(state, 1, 2), roll(state, 1, 40)};
    MPI_Aint second = lengths[0] * extent_of(inner) + roll(state, 0, 3) * extent_of(element);
    MPI_Datatype type;
    MPI_Type_create_struct(2, lengths, (MPI_Aint[]){0, second}, (MPI_Datatype[]){inner, element},
                           &type);
    return type;
}

/* Only shuffled types, which are for memory, use large counts: MPICH 4.0 refuses them in a view. */
static MPI_Datatype construct(dice *state, MPI_Datatype inner, MPI_Datatype element,
                              bool shuffled) {
    MPI_Aint extent = extent_of(inner);
    int kind = roll(state, 0, 10), count = roll(state, 1, 6), length = roll(state, 1, 4);
    int stride = (length + roll(state, 0, 3)) * (shuffled ? -1 : 1);
    struct blocks blocks = random_blocks(state, extent, kind < 6 ? 0 : length, shuffled);
    MPI_Datatype type;
    switch (kind) {
    case 0:
        MPI_Type_dup(inner, &type);
        return type;
    case 1:
        MPI_Type_contiguous(count, inner, &type);
        return type;
    case 2:
        MPI_Type_vector(count, length, stride, inner, &type);
        return type;
    case 3:
#if MPI_VERSION >= 4
        if (shuffled) {
            MPI_Type_create_hvector_c(count, length, stride * extent, inner, &type);
            return type;
        }
#endif
        MPI_Type_create_hvector(count, length, stride * extent, inner, &type);
        return type;
    case 4:
        MPI_Type_indexed(blocks.count, blocks.lengths, blocks.places, inner, &type);
        return type;
    case 5:
        MPI_Type_create_hindexed(blocks.count, blocks.lengths, blocks.addresses, inner, &type);
        return type;
    case 6:
        MPI_Type_create_indexed_block(blocks.count, length, blocks.places, inner, &type);
        return type;
    case 7:
        MPI_Type_create_hindexed_block(blocks.count, length, blocks.addresses, inner, &type);
        return type;
    case 8:
        return random_subarray(state, inner, shuffled);
    case 9:
        return random_darray(state, inner);
    default:
        return random_struct(state, inner, element);
    }
}

/* Moves the data to start at or after 0, and gives the type an extent that holds it all. */
static MPI_Datatype enclose(dice *state, MPI_Datatype type, MPI_Datatype element) {
    MPI_Aint lower, extent, start, reach;
    MPI_Type_get_extent(type, &lower, &extent);
    MPI_Type_get_true_extent(type, &start, &reach);
    if (lower == 0 && start >= 0 && start + reach <= extent && roll(state, 0, 2))
        return type;
    MPI_Datatype next;
    if (start < 0) {
        MPI_Type_create_hindexed_block(1, 1, (MPI_Aint[]){-start}, type, &next);
        MPI_Type_free(&type);
        type = next;
        start = 0;
    }
    MPI_Type_create_resized(type, 0, start + reach + roll(state, 0, 2) * extent_of(element), &next);
    MPI_Type_free(&type);
    return next;
}

MPI_Datatype random_type(dice *state, MPI_Datatype element, int depth, bool shuffled) {
    MPI_Datatype type;
    if (depth == 0) {
        MPI_Type_contiguous(roll(state, 0, 3) ? roll(state, 1, 3) : roll(state, 1, 70), element,
                            &type);
    } else {
        MPI_Datatype inner = random_type(state, element, depth - 1, shuffled);
        type = construct(state, inner, element, shuffled && roll(state, 0, 1));
        MPI_Type_free(&inner);
    }
    type = enclose(state, type, element);
    MPI_Type_commit(&type);
    return type;
}

int64_t *offsets_by_mpi(MPI_Datatype type, int count, int64_t *bytes) {
    int size;
    MPI_Type_size(type, &size);
    *bytes = (int64_t)size * count;
    MPI_Aint extent = extent_of(type);
    int64_t *offsets = calloc((size_t)(*bytes + size), sizeof *offsets);
    unsigned char *spread = malloc((size_t)extent), *packed = malloc((size_t)size);
    /* Packs a buffer in which each byte holds one byte of its own offset, once for each. */
    for (int shift = 0; extent >> shift; shift += 8) {
        for (MPI_Aint i = 0; i < extent; i++)
            spread[i] = (unsigned char)(i >> shift);
        int position = 0;
        MPI_Pack(spread, 1, type, packed, size, &position, MPI_COMM_SELF);
        for (int i = 0; i < size; i++)
            offsets[i] |= (int64_t)packed[i] << shift;
    }
    for (int64_t i = size; i < *bytes; i++)
        offsets[i] = offsets[i - size] + extent;
    free(spread);
    free(packed);
    return offsets;
}

void spell_plainly(MPI_Datatype *type, MPI_Datatype element) {
    int64_t bytes, *offsets = offsets_by_mpi(*type, 1, &bytes), step = extent_of(element);
    int count = 0, *lengths = calloc((size_t)bytes, sizeof *lengths);
    MPI_Aint *addresses = calloc((size_t)bytes, sizeof *addresses);
    for (int64_t i = 0; i < bytes; i += step) {
        if (i == 0 || offsets[i] != offsets[i - 1] + 1)
            addresses[count++] = offsets[i];
        lengths[count - 1]++;
    }
    MPI_Datatype blocks, plain;
    MPI_Type_create_hindexed(count, lengths, addresses, element, &blocks);
    MPI_Type_create_resized(blocks, 0, extent_of(*type), &plain);
    MPI_Type_commit(&plain);
    MPI_Type_free(&blocks);
    free(addresses);
    free(lengths);
    free(offsets);
    MPI_Type_free(type);
    *type = plain;
}
