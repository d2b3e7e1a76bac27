#include <pnetcdf.h>

int main(void) {
    return !ncmpi_inq_libvers();
}
