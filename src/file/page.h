// Checks and decodes the blocks of a file.
#pragma once

#include "open.h"

// Checks a block of a list, or of a kind that this release does not know, and decodes the former into `words`.
ML_PRIVATE meshlod_result ml_decode_list(uint32_t* words, const meshlod_file* file, ml_file_block block,
                                         const uint8_t* stored, meshlod_message* message);
