#include "platform.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#ifdef _WIN32

#include <direct.h>
#include <io.h>
#include <process.h>
#include <windows.h>

#define SEPARATORS "/\\:"
#define W_OK 2
#define F_OK 0

static UINT old_code_page;

static void restore_console(void) {
    fflush(NULL);
    SetConsoleOutputCP(old_code_page);
}

void use_utf8_console(void) {
    if (!old_code_page && (old_code_page = GetConsoleOutputCP()) != 0 && SetConsoleOutputCP(CP_UTF8))
        atexit(restore_console);
}

// _isatty would also say yes to NUL.
bool is_terminal(FILE* stream) {
    DWORD mode;
    return GetConsoleMode((HANDLE)_get_osfhandle(_fileno(stream)), &mode); // NOLINT(performance-no-int-to-ptr)
}

double seconds_now(void) {
    LARGE_INTEGER ticks, frequency;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&frequency);
    return (double)ticks.QuadPart / (double)frequency.QuadPart;
}

bool seek_file(FILE* file, uint64_t offset) {
    return _fseeki64(file, (int64_t)offset, SEEK_SET) == 0;
}

bool make_folder(const char* path) {
    return _mkdir(path) == 0;
}

bool remove_folder(const char* path) {
    return _rmdir(path) == 0;
}

// With no access asked for, so that it works on a file that is in use.
static HANDLE inspect(const char* path) {
    return CreateFileA(path, 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, OPEN_EXISTING, 0, NULL);
}

static bool identify(BY_HANDLE_FILE_INFORMATION* facts, const char* path) {
    HANDLE file = inspect(path);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    bool known = GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, facts);
    CloseHandle(file);
    return known;
}

bool are_one_file(const char* a, const char* b) {
    BY_HANDLE_FILE_INFORMATION first, second;
    return identify(&first, a) && identify(&second, b) && first.dwVolumeSerialNumber == second.dwVolumeSerialNumber &&
           first.nFileIndexHigh == second.nFileIndexHigh && first.nFileIndexLow == second.nFileIndexLow;
}

static bool is_pipe_or_device(const char* path) {
    HANDLE file = inspect(path);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    bool special = GetFileType(file) != FILE_TYPE_DISK;
    CloseHandle(file);
    return special;
}

// Where a path leads, for free; NULL if that is nowhere.
static char* follow_links(const char* path) {
    HANDLE file = inspect(path);
    if (file == INVALID_HANDLE_VALUE)
        return NULL;
    DWORD capacity = 3 * 32768; // the longest path, at its longest in UTF-8
    char* resolved = malloc(capacity);
    if (resolved && !GetFinalPathNameByHandleA(file, resolved, capacity, 0)) {
        free(resolved);
        resolved = NULL;
    }
    CloseHandle(file);
    return resolved;
}

// C's rename refuses a target that exists.
bool move_file(const char* from, const char* to) {
    bool moved = MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING);
    if (!moved)
        errno = EACCES;
    return moved;
}

#else

#include <time.h>
#include <unistd.h>

#define SEPARATORS "/"

void use_utf8_console(void) {
}

bool is_terminal(FILE* stream) {
    return isatty(fileno(stream));
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool seek_file(FILE* file, uint64_t offset) {
    return fseeko(file, (off_t)offset, SEEK_SET) == 0;
}

bool make_folder(const char* path) {
    return mkdir(path, 0777) == 0;
}

bool remove_folder(const char* path) {
    return rmdir(path) == 0;
}

bool are_one_file(const char* a, const char* b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool is_pipe_or_device(const char* path) {
    struct stat facts;
    return stat(path, &facts) == 0 && !S_ISREG(facts.st_mode);
}

static char* follow_links(const char* path) {
    return realpath(path, NULL);
}

// The new file takes the old one's permissions.
bool move_file(const char* from, const char* to) {
    struct stat old;
    return (stat(to, &old) != 0 || chmod(from, old.st_mode & 0777) == 0) && rename(from, to) == 0;
}

#endif

const char* file_name(const char* path) {
    for (const char* separator; (separator = strpbrk(path, SEPARATORS)) != NULL;)
        path = separator + 1;
    return path;
}

bool has_file_extension(const char* path, const char* extension) {
    size_t length = strlen(extension);
    if (strlen(path) < length)
        return false;
    path += strlen(path) - length;
    for (size_t i = 0; i < length; ++i)
        if (tolower((unsigned char)path[i]) != extension[i])
            return false;
    return true;
}

// Frees without a change to errno, and returns `result`.
static bool release(void* memory, bool result) {
    int error = errno;
    free(memory);
    errno = error;
    return result;
}

bool can_write(const char* path) {
    if (access(path, F_OK) == 0)
        return access(path, W_OK) == 0;
    size_t length = strlen(path);
    while (length > 1 && strchr(SEPARATORS, path[length - 1])) // a folder to be made may end in a slash
        --length;
    char* folder = calloc(length + 2, 1);
    if (!folder)
        return false;
    memcpy(folder, path, length);
    memcpy(folder + (file_name(folder) - folder), ".", 2);
    return release(folder, access(folder, W_OK) == 0);
}

static bool forget_file(new_file* file, bool result) {
    release(file->temporary, result);
    return release(file->target, result);
}

bool begin_file(new_file* file, const char* path) {
    *file = (new_file){0};
    if (is_pipe_or_device(path))
        return (file->stream = fopen(path, "wb")) != NULL;
    file->target = follow_links(path);
    if (!file->target)
        file->target = strdup(path);
    size_t capacity = file->target ? strlen(file->target) + 32 : 0;
    if (capacity && (file->temporary = malloc(capacity)) != NULL) {
        snprintf(file->temporary, capacity, "%s.%ld.tmp", file->target, (long)getpid());
        file->stream = fopen(file->temporary, "wb");
    }
    return file->stream || forget_file(file, false);
}

bool finish_file(new_file* file) {
    bool written = !ferror(file->stream);
    bool ok = fclose(file->stream) == 0 && written && (!file->temporary || move_file(file->temporary, file->target));
    if (!ok && file->temporary) {
        int error = errno;
        remove(file->temporary);
        errno = error;
    }
    return forget_file(file, ok);
}
