#ifndef __OPTIMIZE__
#error "optimisation is off"
#endif
#ifndef H5_USE_16_API
#error "HDF5's 1.6 interface was not asked for"
#endif
#if __STDC_VERSION__ != 201112L
#error "the language standard is left to the compiler"
#endif
