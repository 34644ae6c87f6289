/* Compiles the CUDA C on standard input with the real NVRTC, down to machine code for an H100.
 * The log goes to standard error, with what ptxas says of each kernel's registers. The cubin goes
 * to the file that an argument names. */
#include "runtime/buffer.h"

#include <nvrtc.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    static const char *const OPTIONS[] = {"--gpu-architecture=sm_90", "--fmad=false",
                                          "-DKZ_CPU_DEVICE=0", "-DKZ_GENERAL=0",
                                          "--ptxas-options=-v"};
    KzBuffer source = {0}, log = {0}, code = {0};
    nvrtcProgram program;
    size_t log_bytes = 0, code_bytes = 0;
    if (!kz_buffer_read(&source, stdin) ||
        nvrtcCreateProgram(&program, source.bytes, "kernels.cu", 0, NULL, NULL) != NVRTC_SUCCESS)
        return 1;
    if (nvrtcCompileProgram(program, sizeof OPTIONS / sizeof *OPTIONS, OPTIONS) == NVRTC_SUCCESS)
        nvrtcGetCUBINSize(program, &code_bytes);
    nvrtcGetProgramLogSize(program, &log_bytes);
    if (kz_buffer_extend(&log, log_bytes) &&
        nvrtcGetProgramLog(program, log.bytes) == NVRTC_SUCCESS)
        fputs(log.bytes, stderr);
    if (code_bytes > 0 && argc > 1 &&
        !(kz_buffer_extend(&code, code_bytes) &&
          nvrtcGetCUBIN(program, code.bytes) == NVRTC_SUCCESS && kz_buffer_save(&code, argv[1])))
        code_bytes = 0;
    nvrtcDestroyProgram(&program);
    free(source.bytes);
    free(log.bytes);
    free(code.bytes);
    return code_bytes == 0;
}
