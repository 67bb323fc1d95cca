// What C99 lacks, for POSIX and for Windows. No other file of examples/ includes a header of the operating system.
//
// A path is UTF-8 everywhere. On Windows, utf8.manifest makes that the code page of argv and of fopen.
// A function that returns false has set errno.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __GNUC__
#define NO_RETURN __attribute__((noreturn))
#define NEW_MEMORY __attribute__((malloc, returns_nonnull))
#else
#define NO_RETURN __declspec(noreturn)
#define NEW_MEMORY
#endif

#if defined(__MINGW32__)
#define PRINTF_LIKE(text, first) __attribute__((format(__MINGW_PRINTF_FORMAT, text, first)))
#elif defined(__GNUC__)
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#else
#define PRINTF_LIKE(text, first)
#endif

typedef struct byte_span {
    const uint8_t* data;
    size_t size;
} byte_span;

// Makes a Windows console show UTF-8 until the program ends.
void use_utf8_console(void);

bool is_terminal(FILE* stream);

// From a clock that never goes back.
double seconds_now(void);

// Until it is called with NULL, a crash prints `report` and ends the program with status 1.
void exit_on_crash(const char* report);

// Moves to a byte of a file of any size.
bool seek_file(FILE* file, uint64_t offset);

// What follows the last folder of a path.
const char* file_name(const char* path);

// A path from the running program's folder, for free; NULL with no memory. One that starts with a slash stays as it is.
// Where the system does not name that folder, the path is from the working one.
char* path_beside_program(const char* relative);

// In any letter case. `extension` is in lower case, with its dot.
bool has_file_extension(const char* path, const char* extension);

// Fails with EEXIST if there is one already.
bool make_folder(const char* path);

// Only an empty one.
bool remove_folder(const char* path);

// Whether both paths lead to the same regular file.
bool are_one_file(const char* a, const char* b);

// Whether the file may be written or, if there is none, made.
bool can_write(const char* path);

// The absolute path of a file or folder that exists, with no link in it, for free; or NULL.
char* follow_links(const char* path);

// Renames, in place of any file that is there.
bool move_file(const char* from, const char* to);

// A file that is written under a temporary name, so that a failure leaves no partial file and harms no existing one.
// A link stays a link, and a pipe or a device is written to directly.
typedef struct new_file {
    FILE* stream; // binary
    char *temporary, *target;
} new_file;

bool begin_file(new_file* file, const char* path);

// Closes the stream and, if all its writes succeeded, gives the file its name.
bool finish_file(new_file* file);

// In place of finish_file: leaves things as they were.
void discard_file(new_file* file);

// An empty file to write and to read, which is gone when the program ends, however that happens. It lies beside a path
// or, with NULL, in the system's temporary folder. NULL on failure.
FILE* open_nameless_file(const char* beside);

// A whole file as read-only memory, which the system reads in as it is touched. It outlives the stream.
// map_file fails with ENODEV for anything but a regular file.
bool map_file(byte_span* out, const char* path);
bool map_stream(byte_span* out, FILE* file);
void unmap_file(byte_span file);

typedef struct thread thread;

// NULL on failure. join_thread waits for `run` to return, and frees the thread.
thread* start_thread(void (*run)(void* user), void* user);
void join_thread(thread* running);

// A mutex with a condition variable.
typedef struct monitor monitor;

// NULL on failure.
monitor* make_monitor(void);
void free_monitor(monitor* shared);
void enter_monitor(monitor* shared);
void leave_monitor(monitor* shared);
// Leaves until another thread wakes it, or for no reason, and enters again.
void wait_in_monitor(monitor* shared);
void wake_all_in_monitor(monitor* shared);
