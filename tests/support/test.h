// The test harness. A file of TEST blocks is a program, whose arguments pick the tests with one of them in the name.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "api.h"

#define TEST(name)                                                   \
    static void test_##name(void);                                   \
    __attribute__((constructor)) static void register_##name(void) { \
        register_test(#name, test_##name);                           \
    }                                                                \
    static void test_##name(void)

// A check that fails ends its test, from any depth of calls on the test's own thread.
#define FAIL(...) fail_test(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s", #condition))
#define CHECK_THAT(condition, ...) ((condition) ? (void)0 : FAIL(__VA_ARGS__))

// These print both numbers. They compare as doubles, and NaN fails them all.
#define CHECK_EQUAL(a, b) check_order(__FILE__, __LINE__, #a " == " #b, (double)(a), (double)(b), 0, 0)
#define CHECK_AT_MOST(a, b) check_order(__FILE__, __LINE__, #a " <= " #b, (double)(a), (double)(b), INFINITY, 0)
#define CHECK_AT_LEAST(a, b) check_order(__FILE__, __LINE__, #a " >= " #b, (double)(a), (double)(b), 0, INFINITY)
#define CHECK_NEAR(a, b, tolerance) \
    check_order(__FILE__, __LINE__, #a " is near " #b, (double)(a), (double)(b), tolerance, tolerance)

// For a call of the library that was given `&test_message`. CHECK_FAILS wants `text` somewhere in the message.
extern meshlod_message test_message;
#define CHECK_OK(call) check_result(__FILE__, __LINE__, #call, call, MESHLOD_OK, "")
#define CHECK_FAILS(call, result, text) check_result(__FILE__, __LINE__, #call, call, result, text)

// Names the case at hand, such as a seed, for the report of a later failure.
__attribute__((format(printf, 1, 2))) void describe_case(const char* format, ...);

// Ends the test, and counts it as skipped.
__attribute__((noreturn)) void skip_test(const char* reason);

// In a process that a test forked, a failed check ends it with status 1, and this with status 0.
void end_forked_child(void);

void register_test(const char* name, void (*run)(void));
__attribute__((noreturn, format(printf, 3, 4))) void fail_test(const char* file, int line, const char* format, ...);

static inline void check_order(const char* file, int line, const char* claim, double a, double b, double below,
                               double above) {
    if (!(a == b || (a < b && b - a <= below) || (a > b && a - b <= above)))
        fail_test(file, line, "%s: %.10g against %.10g", claim, a, b);
}

static inline void check_result(const char* file, int line, const char* call, meshlod_result result,
                                meshlod_result expected, const char* text) {
    if (result != expected || !strstr(test_message.text, text))
        fail_test(file, line, "%s: \"%s: %s\", not \"%s: %s\"", call, meshlod_result_name(result), test_message.text,
                  meshlod_result_name(expected), text);
}
