/* Usage: compile-for-amd PROCESSOR WARP < SOURCE > CODE
 * Compiles kernels with the real hipRTC, and the runtime's options. The log goes to standard error.
 */
#include "runtime/buffer.h"

#include <hip/hiprtc.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    KzBuffer source = {0}, log = {0}, code = {0};
    hiprtcProgram program;
    char target[48], warp[48];
    size_t bytes = 0;
    if (argc != 3 || !kz_buffer_read(&source, stdin) ||
        hiprtcCreateProgram(&program, source.bytes, "kernels.cu", 0, NULL, NULL) != HIPRTC_SUCCESS)
        return 1;
    snprintf(target, sizeof target, "--offload-arch=%s", argv[1]);
    snprintf(warp, sizeof warp, "-DKZ_WARP=%s", argv[2]);
    const char *options[] = {target,
                             "--gpu-max-threads-per-block=256",
                             warp,
                             "-ffp-contract=off",
                             "-DKZ_CPU_DEVICE=0",
                             "-DKZ_GENERAL=0"};
    if (hiprtcCompileProgram(program, sizeof options / sizeof *options, options) ==
            HIPRTC_SUCCESS &&
        hiprtcGetCodeSize(program, &bytes) == HIPRTC_SUCCESS && kz_buffer_extend(&code, bytes) &&
        hiprtcGetCode(program, code.bytes) == HIPRTC_SUCCESS)
        fwrite(code.bytes, 1, code.length, stdout);
    if (hiprtcGetProgramLogSize(program, &bytes) == HIPRTC_SUCCESS &&
        kz_buffer_extend(&log, bytes) && hiprtcGetProgramLog(program, log.bytes) == HIPRTC_SUCCESS)
        fputs(log.bytes, stderr);
    hiprtcDestroyProgram(&program);
    free(source.bytes);
    free(log.bytes);
    free(code.bytes);
    return code.length == 0;
}
