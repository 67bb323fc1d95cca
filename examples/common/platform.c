#include "platform.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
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

// With no access asked for, so that it works on a file that is in use. The flag lets it open a folder.
static HANDLE inspect(const char* path) {
    return CreateFileA(path, 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, OPEN_EXISTING,
                       FILE_FLAG_BACKUP_SEMANTICS, NULL);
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

char* follow_links(const char* path) {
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

static size_t find_program(char* path, size_t capacity) {
    return GetModuleFileNameA(NULL, path, (DWORD)capacity);
}

// C's rename refuses a target that exists.
bool move_file(const char* from, const char* to) {
    bool moved = MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING);
    if (!moved)
        errno = EACCES;
    return moved;
}

static const void* map_bytes(FILE* file, size_t size) {
    HANDLE handle = (HANDLE)_get_osfhandle(_fileno(file)); // NOLINT(performance-no-int-to-ptr)
    HANDLE mapping = CreateFileMappingA(handle, NULL, PAGE_READONLY, 0, 0, NULL);
    const void* data = mapping ? MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, size) : NULL;
    if (mapping)
        CloseHandle(mapping);
    if (!data)
        errno = ENOMEM;
    return data;
}

void unmap_file(byte_span file) {
    if (file.size)
        UnmapViewOfFile(file.data);
}

static bool get_size(uint64_t* size, FILE* file) {
    int64_t length = _filelengthi64(_fileno(file));
    *size = (uint64_t)length;
    return length >= 0;
}

// D deletes it once its last handle or mapping is closed.
static FILE* open_and_unname(const char* path) {
    return fopen(path, "w+bD");
}

#else

#include <sys/mman.h>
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

char* follow_links(const char* path) {
    return realpath(path, NULL);
}

static size_t find_program(char* path, size_t capacity) {
    ssize_t length = readlink("/proc/self/exe", path, capacity);
    return length < 0 ? 0 : (size_t)length;
}

// The new file takes the old one's permissions.
bool move_file(const char* from, const char* to) {
    struct stat old;
    return (stat(to, &old) != 0 || chmod(from, old.st_mode & 0777) == 0) && rename(from, to) == 0;
}

static const void* map_bytes(FILE* file, size_t size) {
    const void* data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    return data == MAP_FAILED ? NULL : data; // NOLINT(performance-no-int-to-ptr)
}

void unmap_file(byte_span file) {
    if (file.size)
        munmap((void*)file.data, file.size);
}

static bool get_size(uint64_t* size, FILE* file) {
    struct stat facts;
    if (fstat(fileno(file), &facts) != 0)
        return false;
    *size = (uint64_t)facts.st_size;
    return true;
}

static FILE* open_and_unname(const char* path) {
    FILE* file = fopen(path, "w+b");
    if (file)
        remove(path);
    return file;
}

#endif

bool map_stream(byte_span* out, FILE* file) {
    *out = (byte_span){(const uint8_t*)"", 0};
    uint64_t size;
    if (!get_size(&size, file))
        return false;
    if (size != (size_t)size) {
        errno = EFBIG;
        return false;
    }
    const void* data = size ? map_bytes(file, (size_t)size) : out->data;
    if (data)
        *out = (byte_span){data, (size_t)size};
    return data != NULL;
}

bool map_file(byte_span* out, const char* path) {
    *out = (byte_span){(const uint8_t*)"", 0};
    if (is_pipe_or_device(path)) { // or a folder; opening a pipe could wait for ever
        errno = ENODEV;
        return false;
    }
    FILE* file = fopen(path, "rb");
    if (!file)
        return false;
    bool mapped = map_stream(out, file);
    int error = errno;
    fclose(file);
    errno = error;
    return mapped;
}

static const char* crash_report;

static void report_crash(int number) {
    (void)number;
    (void)!write(2, crash_report, (unsigned)strlen(crash_report)); // NOLINT(bugprone-signal-handler): both are safe
    _Exit(1);
}

void exit_on_crash(const char* report) {
    crash_report = report;
    signal(SIGSEGV, report ? report_crash : SIG_DFL);
    signal(SIGABRT, report ? report_crash : SIG_DFL);
}

const char* file_name(const char* path) {
    for (const char* separator; (separator = strpbrk(path, SEPARATORS)) != NULL;)
        path = separator + 1;
    return path;
}

char* path_beside_program(const char* relative) {
    const size_t capacity = 3 * 32768; // Windows' longest path, at its longest in UTF-8
    char* path = calloc(capacity + strlen(relative) + 1, 1);
    if (!path)
        return NULL;
    if (relative[0] == '/' || find_program(path, capacity) >= capacity)
        path[0] = '\0';
    memcpy(path + (file_name(path) - path), relative, strlen(relative) + 1);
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

// For free. The clock tells apart machines that share a folder, whose processes may have the same number.
static char* make_temporary_name(const char* path) {
    size_t capacity = strlen(path) + 64;
    char* name = malloc(capacity);
    if (name)
        snprintf(name, capacity, "%s.%ld-%.0f.tmp", path, (long)getpid(), seconds_now() * 1e9);
    return name;
}

FILE* open_nameless_file(const char* beside) {
    if (!beside)
        return tmpfile();
    char* name = make_temporary_name(beside);
    FILE* file = name ? open_and_unname(name) : NULL;
    release(name, true);
    return file;
}

bool begin_file(new_file* file, const char* path) {
    *file = (new_file){0};
    if (is_pipe_or_device(path))
        return (file->stream = fopen(path, "wb")) != NULL;
    file->target = follow_links(path);
    if (!file->target)
        file->target = strdup(path);
    if (file->target && (file->temporary = make_temporary_name(file->target)) != NULL)
        file->stream = fopen(file->temporary, "wb");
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

void discard_file(new_file* file) {
    fclose(file->stream);
    if (file->temporary)
        remove(file->temporary);
    forget_file(file, true);
}
