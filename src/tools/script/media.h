/* Pictures, films and sounds, between arrays and the bytes of files. libpng reads and writes PNG,
 * and ffmpeg all else. A format is named by its extension, which must be letters and digits.
 * Whatever goes wrong is a fatal error. */
#pragma once

#include "driver/values.h"

Text media_file_bytes(const char *path);

/* What a program such as ffmpeg or gnuplot prints for this input. If it fails, the message says
 * that it cannot do `task`. */
Text media_tool_run(Strings command, Text input, const char *task);

/* ---- Pictures ---- */

/* A [height][width]u32 of ARGB. */
const KzData *image_load(const char *path);

/* The pixels are i32 or u32 for ARGB, whose alpha is ignored, or for grey a u8, a bool, or a float
 * from 0 to 1. An extension that is no known format gives PNG. */
Text image_encode(const KzData *pixels, const char *extension);

/* ---- Films ---- */

/* The frames wait in a temporary file, so there can be one film at a time. */
typedef struct {
    int64_t frames, height, width;
} Film;

void film_add(Film *film, const KzData *pixels);

/* Only a GIF can say whether it repeats. */
Text film_encode(const Film *film, const char *extension, int64_t frames_per_second, bool repeats);

/* ---- Sounds ---- */

/* A [channels][samples]f64, from -1 to 1. */
const KzData *audio_load(const char *path);

/* One channel, or a row for each, of integers of up to 32 bits or of floats from -1 to 1. */
Text audio_encode(const KzData *samples, const char *extension, int64_t samples_per_second);
