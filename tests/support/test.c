#include "test.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

typedef enum outcome {
    PASSED,
    FAILED,
    SKIPPED,
    OUTCOME_COUNT
} outcome;

enum {
    MAX_TESTS = 1024
};

static struct {
    const char* name;
    void (*run)(void);
} tests[MAX_TESTS];
static int test_count;

static const char* running = "outside a test";
static char case_description[256];
static jmp_buf test_exit;
static long first_process;

meshlod_message test_message;

void register_test(const char* name, void (*run)(void)) {
    if (test_count == MAX_TESTS)
        abort();
    tests[test_count].name = name;
    tests[test_count++].run = run;
}

void describe_case(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(case_description, sizeof(case_description), format, arguments);
    va_end(arguments);
}

void fail_test(const char* file, int line, const char* format, ...) {
    printf("FAIL %s%s%s\n  %s:%d: ", running, case_description[0] ? ", " : "", case_description, file, line);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    if (getpid() != first_process)
        _exit(1);
    longjmp(test_exit, FAILED);
}

void end_forked_child(void) {
    if (getpid() != first_process)
        _exit(0);
}

void skip_test(const char* reason) {
    printf("SKIP %s: %s\n", running, reason);
    longjmp(test_exit, SKIPPED);
}

static outcome run_test(int index) {
    running = tests[index].name;
    case_description[0] = test_message.text[0] = '\0';
    if (getenv("V"))
        printf("%s\n", running);
    switch (setjmp(test_exit)) {
    case 0:
        tests[index].run();
        return PASSED;
    case SKIPPED:
        return SKIPPED;
    default:
        return FAILED;
    }
}

int main(int argc, char** argv) {
    setvbuf(stdout, NULL, _IONBF, 0); // a crash loses no line
    first_process = getpid();
    int counts[OUTCOME_COUNT] = {0};
    for (int i = 0; i < test_count; ++i) {
        bool wanted = argc == 1;
        for (int k = 1; k < argc; ++k)
            wanted = wanted || strstr(tests[i].name, argv[k]);
        if (wanted)
            ++counts[run_test(i)];
    }
    printf("%d passed, %d failed", counts[PASSED], counts[FAILED]);
    if (counts[SKIPPED])
        printf(", %d skipped", counts[SKIPPED]);
    printf("\n");
    return counts[FAILED] != 0;
}
