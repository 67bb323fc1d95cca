// Reads a text file line by line and word by word. Lines end in LF, CR LF or CR, and a word that starts with # begins
// a comment. A function that returns false has written the message, with the line's number.
#pragma once

#include "../files.h"

typedef struct text_reader {
    const char *at, *end;
    size_t line;      // from 1
    bool joins_lines; // a backslash at the end of a line continues it
    meshlod_message* message;
} text_reader;

typedef struct word {
    const char* text;
    size_t length;
} word;

// Skips a byte order mark, and moves to the first word. Fails for UTF-16.
bool open_text(text_reader* out, byte_span content, meshlod_message* message);

bool is_at_end(const text_reader* reader);

// Skips the rest of the line and any lines with no word. It stops at a word or at the end.
void next_line(text_reader* reader);

// Skips the rest of the line and its end, and no more.
void end_line(text_reader* reader);

bool has_word(text_reader* reader);

// Empty if the line has no more.
word next_word(text_reader* reader);

// Without the spaces around it, but with any #, which names often have.
word rest_of_line(text_reader* reader);

// In any letter case; `keyword` is in lower case.
bool is_word(word found, const char* keyword);

// Each takes the whole word or fails, with no message. A number may be NaN or infinite.
bool parse_number(double* number, word found);
bool parse_integer(int64_t* integer, word found);

// The next word, which must be a finite number, or a whole one from 0 to `most`.
bool read_number(text_reader* reader, double* number);
bool read_count(text_reader* reader, uint32_t* count, uint32_t most);

// The same for part of a normal, where exporters write NaN in many spellings. Those give zero.
bool read_normal_number(text_reader* reader, double* number);

// Fails if the line has another word.
bool expect_line_end(text_reader* reader);

PRINTF_LIKE(2, 3) bool fail_at_line(const text_reader* reader, const char* format, ...);

// "expected WHAT, but found" the word, the end of the line, or that the file is cut short.
bool fail_expected(const text_reader* reader, const char* what, word found);
