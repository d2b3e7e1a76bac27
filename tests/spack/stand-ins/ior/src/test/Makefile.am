# As in IOR, this variable is set only in the folder above, and so is empty here.
LDADD = $(extraLDADD)

TESTS = testlib
check_PROGRAMS = testlib
