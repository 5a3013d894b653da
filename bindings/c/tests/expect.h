// Assertions that end the program with the line and raykiln's last error.
#pragma once

#include <raykiln.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define SUCCEEDS(call) EXPECT((call) == RAYKILN_STATUS_OK)
#define FAILS(call, status, words) EXPECT((call) == (status) && strstr(raykiln_last_error(), words))
#define REFUSES(call, words) FAILS(call, RAYKILN_STATUS_BAD_ARGUMENT, words)

static inline void expect(int holds, const char* condition, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: %s\nthe last error: %s\n", line, condition, raykiln_last_error());
    exit(1);
}

static inline int is_near(float found, float expected) { return fabsf(found - expected) < 1e-5f; }
