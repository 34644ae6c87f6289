#include "tools/script/media.h"

#include "support/cleanup.h"
#include "support/file.h"
#include "support/process.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <png.h>
#include <string.h>

Text media_file_bytes(const char *path)
{
    Text bytes = {0};
    if (!file_read(path, &bytes))
        fatal_error("cannot read %s: %s", path, strerror(errno));
    return bytes;
}

/* ---- Other programs ---- */

typedef struct {
    Strings command;
    Text input;
    const Process *process;
} ToolRun;

static void run_tool(void *argument)
{
    ToolRun *run = argument;
    run->process = process_run(run->command, run->input, 0);
}

/* Its name differs from run to run, and a message may go into a page. */
static const char *without_scratch_directory(const char *message)
{
    const char *directory = scratch_path(""), *found = strstr(message, directory);
    if (!found)
        return message;
    return format("%.*s%s", (int)(found - message), message,
                  without_scratch_directory(found + strlen(directory)));
}

Text media_tool_run(Strings command, Text input, const char *task)
{
    ToolRun run = {command, input};
    const char *complaint = attempt_quietly(run_tool, &run);
    if (complaint)
        fatal_error("%s; install %s and put it in PATH", complaint, command.at[0]);
    if (run.process->status != 0)
        fatal_error("%s cannot %s:\n%s", command.at[0], task,
                    without_scratch_directory(text_string(&run.process->errors)));
    return run.process->output;
}

typedef struct {
    const char *task;
    const char *input_options, *input_path; /* a null path is for `input` */
    Text input;
    const char *output_options, *extension;
} Transcoding;

/* ffmpeg sees protocols and patterns in names, so it is given none of the user's. It writes to a
 * file, since it goes back to fill in headers, and leaves out dates and random identifiers. */
static Text ffmpeg(Transcoding t)
{
    const char *output = scratch_path(format("media.%s", t.extension));
    Strings command = string_split("ffmpeg -nostdin -v error -y -protocol_whitelist file", " ");
    APPEND(command, string_split(t.input_options, " "));
    APPEND(command, LIST(Strings, "-i", format("file:%s", t.input_path ?: "/dev/stdin")));
    APPEND(command, string_split(t.output_options, " "));
    APPEND(command, LIST(Strings, "-bitexact", format("file:%s", output)));
    media_tool_run(command, t.input, t.task);
    return media_file_bytes(output);
}

/* Of the formats that are in use, only TGA cannot be told by its contents. */
static Text decode(const char *path, Text bytes, const char *options, const char *extension)
{
    const char *input =
        strcasecmp(strrchr(path, '.') ?: "", ".tga") == 0 ? "-f image2 -c:v targa" : "";
    return ffmpeg((Transcoding){format("read %s", path), input, NULL, bytes, options, extension});
}

/* ---- Pictures ---- */

static void on_png_error(png_structp png, const char *message)
{
    fatal_error("cannot read %s: %s", (const char *)png_get_error_ptr(png), message);
}

static void on_png_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static void *on_png_allocate(png_structp png, png_alloc_size_t bytes)
{
    (void)png;
    return allocate(bytes);
}

static void on_png_free(png_structp png, void *memory)
{
    (void)png;
    (void)memory;
}

static void on_png_read(png_structp png, png_bytep into, size_t length)
{
    Text *rest = png_get_io_ptr(png);
    if (length > rest->length)
        png_error(png, "it is cut short");
    memcpy(into, rest->bytes, length);
    *rest = (Text){rest->bytes + length, rest->length - length};
}

/* libpng's simplified reader would apply a file's gamma, and so change a height map. */
const KzData *image_load(const char *path)
{
    Text bytes = media_file_bytes(path);
    if (bytes.length < 8 || png_sig_cmp((png_const_bytep)bytes.bytes, 0, 8) != 0)
        bytes = decode(path, bytes, "-frames:v 1 -update 1", "png");
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, (void *)path, on_png_error,
                                               on_png_warning, NULL, on_png_allocate, on_png_free);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &bytes, on_png_read);
    png_read_info(png, info);
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_bgr(png);
    png_set_add_alpha(png, UINT8_MAX, PNG_FILLER_AFTER);
    int64_t height = png_get_image_height(png, info), width = png_get_image_width(png, info);
    png_bytep pixels = allocate_plain((size_t)(4 * height * width));
    png_bytepp rows = NEW_ARRAY(png_bytep, height);
    for (int64_t i = 0; i < height; i++)
        rows[i] = pixels + 4 * i * width;
    png_read_image(png, rows);
    return NEW(KzData, KZ_U32, 2, {height, width}, (const char *)pixels);
}

static uint32_t colour_at(KzElement element, const char *address)
{
    enum { WHITE = 255, GREY = 0x010101 };
    if (element_is_float(element))
        return GREY * (uint32_t)lround(WHITE * fmin(1, fmax(0, kz_element_real(element, address))));
    uint32_t bits = (uint32_t)kz_element_integer(element, address);
    return element == KZ_BOOL ? GREY * WHITE * bits : element == KZ_U8 ? GREY * bits : bits;
}

static void require_picture(const KzData *pixels)
{
    KzElement e = pixels->element;
    if (pixels->rank != 2 ||
        !(e == KZ_I32 || e == KZ_U32 || e == KZ_U8 || e == KZ_BOOL || element_is_float(e)))
        fatal_error("a picture is a matrix of i32, u32, u8, bool or floats, not %s",
                    data_type_text(pixels));
    if (kz_data_bytes(pixels) == 0)
        fatal_error("a picture needs pixels, and %s has none", data_type_text(pixels));
}

static Text png_encode(const KzData *pixels, png_uint_32 flags)
{
    require_picture(pixels);
    int64_t count = pixels->shape[0] * pixels->shape[1], step = kz_element_bytes(pixels->element);
    char *colours = allocate_plain(3 * (size_t)count);
    for (int64_t i = 0; i < count; i++) {
        uint32_t colour = colour_at(pixels->element, pixels->bytes + i * step);
        memcpy(colours + 3 * i, &colour, 3);
    }
    png_image image = {NULL,
                       PNG_IMAGE_VERSION,
                       (png_uint_32)pixels->shape[1],
                       (png_uint_32)pixels->shape[0],
                       PNG_FORMAT_BGR,
                       flags};
    png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(image);
    char *bytes = allocate_plain(length + 1);
    if (!png_image_write_to_memory(&image, bytes, &length, false, colours, 0, NULL))
        fatal_error("cannot make a picture of %s: %s", data_type_text(pixels), image.message);
    return (Text){bytes, length};
}

Text image_encode(const KzData *pixels, const char *extension)
{
    static const char *const FORMATS[] = {"avif", "bmp", "gif", "jpeg", "jpg", "pgm",
                                          "ppm",  "tga", "tif", "tiff", "webp"};
    Text png = png_encode(pixels, 0);
    for (int i = 0; i < COUNT_OF(FORMATS); i++)
        if (strcasecmp(extension, FORMATS[i]) == 0)
            return ffmpeg((Transcoding){"write this picture", "-f png_pipe", NULL, png,
                                        "-q:v 2 -update 1", FORMATS[i]});
    return png;
}

/* ---- Films ---- */

void film_add(Film *film, const KzData *pixels)
{
    Text png = png_encode(pixels, PNG_IMAGE_FLAG_FAST);
    if (film->frames > 0 && (pixels->shape[0] != film->height || pixels->shape[1] != film->width))
        fatal_error("frame %" PRId64 " is %s, but the first is [%" PRId64 "][%" PRId64 "]",
                    film->frames, data_type_text(pixels), film->height, film->width);
    const char *path = scratch_path("frames");
    FILE *file = fopen(path, film->frames > 0 ? "ab" : "wb");
    bool written = file && fwrite(png.bytes, 1, png.length, file) == png.length;
    if (!file || fclose(file) != 0 || !written)
        fatal_error("cannot write %s: %s", path, strerror(errno));
    *film = (Film){film->frames + 1, pixels->shape[0], pixels->shape[1]};
}

/* A GIF gets a palette of its own colours. Browsers play little but 4:2:0, which most codecs allow
 * only at even sizes. */
static const char *film_options(const char *extension, bool repeats)
{
    if (string_equal(extension, "gif"))
        return format("-vf split[a][b];[a]palettegen[p];[b][p]paletteuse -loop %d", repeats - 1);
    if (string_equal(extension, "webm"))
        return "-pix_fmt yuv420p -crf 20 -b:v 0 -cpu-used 5";
    return "-pix_fmt yuv420p -vf pad=ceil(iw/2)*2:ceil(ih/2)*2";
}

Text film_encode(const Film *film, const char *extension, int64_t frames_per_second, bool repeats)
{
    if (film->frames == 0)
        fatal_error("a video needs at least one frame");
    const char *options = format("-f png_pipe -framerate %" PRId64, frames_per_second);
    return ffmpeg((Transcoding){"write this video", options, scratch_path("frames"), (Text){0},
                                film_options(extension, repeats), extension});
}

/* ---- Sounds ---- */

/* Files hold a sample of each channel in turn. */
static char *transposed(const char *bytes, int64_t rows, int64_t columns, int64_t size)
{
    char *result = allocate_plain((size_t)(rows * columns * size) + 1);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < columns; j++)
            memcpy(result + (j * rows + i) * size, bytes + (i * columns + j) * size, (size_t)size);
    return result;
}

/* By way of Sun's format, which is six big-endian words and then the samples. */
const KzData *audio_load(const char *path)
{
    Text bytes = decode(path, media_file_bytes(path), "-vn -c:a pcm_f64be", "au");
    struct {
        uint32_t magic, offset, size, encoding, rate, channels;
    } header;
    memcpy(&header, bytes.bytes, sizeof header);
    int64_t offset = be32toh(header.offset), channels = be32toh(header.channels);
    int64_t length = ((int64_t)bytes.length - offset) / 8 / channels;
    uint64_t *samples = (uint64_t *)transposed(bytes.bytes + offset, length, channels, 8);
    for (int64_t i = 0; i < channels * length; i++)
        samples[i] = be64toh(samples[i]);
    return NEW(KzData, KZ_F64, 2, {channels, length}, (const char *)samples);
}

Text audio_encode(const KzData *samples, const char *extension, int64_t samples_per_second)
{
    static const char *const RAW_FORMATS[KZ_NO_ELEMENT] = {
        [KZ_I8] = "s8",     [KZ_I16] = "s16le", [KZ_I32] = "s32le", [KZ_U8] = "u8",
        [KZ_U16] = "u16le", [KZ_U32] = "u32le", [KZ_F32] = "f32le", [KZ_F64] = "f64le",
    };
    const char *raw = RAW_FORMATS[samples->element];
    if (!raw || samples->rank < 1 || samples->rank > 2)
        fatal_error(
            "a sound is an array or matrix of f32, f64 or integers of up to 32 bits, not %s",
            data_type_text(samples));
    if (kz_data_bytes(samples) == 0)
        fatal_error("a sound needs samples, and %s has none", data_type_text(samples));
    int64_t channels = samples->rank == 2 ? samples->shape[0] : 1;
    Text input = {transposed(samples->bytes, channels, samples->shape[samples->rank - 1],
                             kz_element_bytes(samples->element)),
                  (size_t)kz_data_bytes(samples)};
    const char *options =
        format("-f %s -ar %" PRId64 " -ac %" PRId64, raw, samples_per_second, channels);
    return ffmpeg((Transcoding){"write this sound", options, NULL, input, "", extension});
}
