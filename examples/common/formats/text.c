#include "text.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    END_OF_FILE_MARK = 0x1a, // of DOS
    QUOTED_LENGTH = 32
};

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static bool is_space(char c) {
    return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

bool is_at_end(const text_reader* reader) {
    return reader->at == reader->end;
}

static bool is_at_continuation(const text_reader* reader) {
    if (*reader->at != '\\' || !reader->joins_lines)
        return false;
    const char* next = reader->at + 1;
    while (next != reader->end && is_space(*next))
        ++next;
    return next == reader->end || is_line_end(*next);
}

void end_line(text_reader* reader) {
    while (!is_at_end(reader) && !is_line_end(*reader->at))
        ++reader->at;
    if (is_at_end(reader))
        return;
    if (*reader->at++ == '\r' && !is_at_end(reader) && *reader->at == '\n')
        ++reader->at;
    reader->line += !is_at_end(reader);
}

static void skip_spaces(text_reader* reader) {
    while (!is_at_end(reader)) {
        if (is_space(*reader->at))
            ++reader->at;
        else if (is_at_continuation(reader))
            end_line(reader);
        else
            break;
    }
}

bool has_word(text_reader* reader) {
    skip_spaces(reader);
    return !is_at_end(reader) && !is_line_end(*reader->at) && *reader->at != '#';
}

word next_word(text_reader* reader) {
    bool any = has_word(reader);
    const char* start = reader->at;
    while (any && !is_at_end(reader) && !is_space(*reader->at) && !is_line_end(*reader->at) &&
           !is_at_continuation(reader))
        ++reader->at;
    return (word){start, (size_t)(reader->at - start)};
}

word rest_of_line(text_reader* reader) {
    skip_spaces(reader);
    word rest = {reader->at, 0};
    while (!is_at_end(reader) && !is_line_end(*reader->at))
        if (!is_space(*reader->at++))
            rest.length = (size_t)(reader->at - rest.text);
    return rest;
}

void next_line(text_reader* reader) {
    while (next_word(reader).length) // word by word, since the line may be continued
        continue;
    do
        end_line(reader);
    while (!is_at_end(reader) && !has_word(reader));
}

bool open_text(text_reader* out, byte_span content, meshlod_message* message) {
    const char* start = (const char*)content.data;
    *out = (text_reader){.at = start, .end = start + content.size, .line = 1, .message = message};
    if (content.size >= 2 && (memcmp(start, "\xff\xfe", 2) == 0 || memcmp(start, "\xfe\xff", 2) == 0))
        return set_message(message, "its encoding is UTF-16; save it as UTF-8");
    if (content.size >= 3 && memcmp(start, "\xef\xbb\xbf", 3) == 0)
        out->at += 3;
    if (!is_at_end(out) && (out->end[-1] == END_OF_FILE_MARK || out->end[-1] == '\0'))
        --out->end;
    if (!has_word(out))
        next_line(out);
    return true;
}

bool is_word(word found, const char* keyword) {
    for (size_t i = 0; i < found.length; ++i)
        if (!keyword[i] || tolower((unsigned char)found.text[i]) != keyword[i])
            return false;
    return !keyword[found.length];
}

bool parse_number(double* number, word found) {
    char copy[400], *end; // printf's %f gives up to 309 digits before the point
    *number = 0;
    if (found.length == 0 || found.length >= sizeof(copy))
        return false;
    memcpy(copy, found.text, found.length);
    copy[found.length] = '\0';
    *number = strtod(copy, &end);
    return end == copy + found.length;
}

bool parse_integer(int64_t* integer, word found) {
    size_t first = found.length && (found.text[0] == '-' || found.text[0] == '+');
    *integer = 0;
    for (size_t i = first; i < found.length; ++i) {
        if (!isdigit((unsigned char)found.text[i]) || *integer > INT64_MAX / 16)
            return false;
        *integer = 10 * *integer + (found.text[i] - '0');
    }
    *integer *= first && found.text[0] == '-' ? -1 : 1;
    return found.length > first;
}

bool read_number(text_reader* reader, double* number) {
    word found = next_word(reader);
    if (!parse_number(number, found))
        return fail_expected(reader, "a number", found);
    return fabs(*number) <= FLT_MAX || fail_expected(reader, "a number that is not NaN or infinite", found);
}

bool read_normal_number(text_reader* reader, double* number) {
    word found = next_word(reader);
    bool is_windows_nan = found.length > 3 && memchr(found.text, '#', 4); // as in -1.#IND00 and 1.#QNAN0
    if (!parse_number(number, found) && !is_windows_nan)
        return fail_expected(reader, "a number", found);
    if (is_windows_nan || !(fabs(*number) <= FLT_MAX))
        *number = 0;
    return true;
}

bool read_count(text_reader* reader, uint32_t* count, uint32_t most) {
    word found = next_word(reader);
    int64_t integer;
    *count = 0;
    if (!parse_integer(&integer, found))
        return fail_expected(reader, "a whole number", found);
    if (integer < 0 || integer > most)
        return fail_at_line(reader, "%.0f is out of range: the most is %u", (double)integer, most);
    *count = (uint32_t)integer;
    return true;
}

bool expect_line_end(text_reader* reader) {
    return !has_word(reader) || fail_expected(reader, "the end of the line", next_word(reader));
}

bool fail_at_line(const text_reader* reader, const char* format, ...) {
    meshlod_message cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof(cause.text), format, arguments);
    va_end(arguments);
    return set_message(reader->message, "line %zu: %s", reader->line, cause.text);
}

bool fail_expected(const text_reader* reader, const char* what, word found) {
    if (found.length == 0)
        return fail_at_line(reader, "expected %s, but %s", what,
                            is_at_end(reader) ? "the file is cut short" : "the line ends");

    // Other bytes are spelt out: a no-break space or a typeset minus sign would look right.
    char quoted[4 * QUOTED_LENGTH + 1];
    int length = 0;
    for (size_t i = 0; i < found.length && i < QUOTED_LENGTH; ++i) {
        unsigned char c = (unsigned char)found.text[i];
        length += snprintf(quoted + length, 5, c >= ' ' && c <= '~' ? "%c" : "\\x%02x", c);
    }
    return fail_at_line(reader, "expected %s, but found '%s'", what, quoted);
}
