#include "contents.h"

#include <stdlib.h>

struct envelope {
    MPI_Count integers, addresses, counts, types;
    int combiner;
};

static struct envelope envelope_of(MPI_Datatype type) {
    struct envelope is = {0};
#if MPI_VERSION >= 4
    /* The older call is an error on a type made by a large-count constructor. */
    PMPI_Type_get_envelope_c(type, &is.integers, &is.addresses, &is.counts, &is.types,
                             &is.combiner);
#else
    int integers, addresses, types;
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &is.combiner);
    is = (struct envelope){integers, addresses, 0, types, is.combiner};
#endif
    return is;
}

bool is_predefined(MPI_Datatype type) {
    int combiner = envelope_of(type).combiner;
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
           combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
}

static void put_in_order(struct envelope is, const int *integers, const MPI_Aint *addresses,
                         const MPI_Count *counts, int64_t *numbers) {
    int before_counts = is.combiner == MPI_COMBINER_SUBARRAY ? 1
                        : is.combiner == MPI_COMBINER_DARRAY ? 3
                                                             : 0;
    for (MPI_Count i = 0; i < before_counts; i++)
        *numbers++ = integers[i];
    for (MPI_Count i = 0; i < is.counts; i++)
        *numbers++ = counts[i];
    for (MPI_Count i = before_counts; i < is.integers; i++)
        *numbers++ = integers[i];
    for (MPI_Count i = 0; i < is.addresses; i++)
        *numbers++ = addresses[i];
}

static void *array_of(MPI_Count count, size_t size) {
    return calloc((size_t)count + 1, size);
}

bool contents_get(MPI_Datatype type, struct contents *contents) {
    struct envelope is = envelope_of(type);
    int *integers = array_of(is.integers, sizeof *integers);
    MPI_Aint *addresses = array_of(is.addresses, sizeof *addresses);
    MPI_Count *counts = array_of(is.counts, sizeof *counts);
    *contents = (struct contents){
        .combiner = is.combiner,
        .numbers = array_of(is.integers + is.addresses + is.counts, sizeof(int64_t)),
        .types = array_of(is.types, sizeof(MPI_Datatype)),
    };
    bool allocated = integers && addresses && counts && contents->numbers && contents->types;
    if (allocated) {
#if MPI_VERSION >= 4
        PMPI_Type_get_contents_c(type, is.integers, is.addresses, is.counts, is.types, integers,
                                 addresses, counts, contents->types);
#else
        PMPI_Type_get_contents(type, (int)is.integers, (int)is.addresses, (int)is.types, integers,
                               addresses, contents->types);
#endif
        contents->type_count = is.types;
        put_in_order(is, integers, addresses, counts, contents->numbers);
    } else {
        contents_free(contents);
    }
    free(integers);
    free(addresses);
    free(counts);
    return allocated;
}

void contents_free(struct contents *contents) {
    for (int64_t i = 0; i < contents->type_count; i++)
        if (!is_predefined(contents->types[i]))
            PMPI_Type_free(&contents->types[i]);
    free(contents->numbers);
    free(contents->types);
}
