/* An assertion for the tests that are written in C. */
#ifndef SYLVITE_TESTS_CHECK_H
#define SYLVITE_TESTS_CHECK_H

#include "sylvite/core.h"

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, sylvite_last_error());     \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

#endif
