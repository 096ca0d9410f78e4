// Enough of CUDA to run a kernel's own source on the host.
//
// Each thread of a block is a fiber that runs until its next barrier. The caller chooses whether
// the first or the last thread leads, so that a missing barrier gives a wrong result in one order.

#include <math.h>
#include <ucontext.h>

#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#define __global__
#define __device__
#define __launch_bounds__(threads)
#define __shared__ static

static struct { unsigned x, y; } threadIdx, blockIdx, blockDim, gridDim;

namespace host {

struct Fiber {
    ucontext_t context;
    bool finished;
    alignas(16) char stack[1 << 14];
};

static Fiber fibers[1024];
static ucontext_t scheduler;
static std::function<void()> body;

static void run_thread() {
    body();
    fibers[threadIdx.x].finished = true;
}

// False if some threads wait at a barrier that others never reach.
static bool run_block(bool backwards) {
    for (unsigned n = 0; n < blockDim.x; ++n) {
        Fiber& fiber = fibers[n];
        fiber.finished = false;
        getcontext(&fiber.context);
        fiber.context.uc_stack.ss_sp = fiber.stack;
        fiber.context.uc_stack.ss_size = sizeof fiber.stack;
        fiber.context.uc_link = &scheduler;
        makecontext(&fiber.context, run_thread, 0);
    }
    unsigned finished = 0;
    while (!finished) {
        for (unsigned n = 0; n < blockDim.x; ++n) {
            threadIdx.x = backwards ? blockDim.x - 1 - n : n;
            swapcontext(&scheduler, &fibers[threadIdx.x].context);
            finished += fibers[threadIdx.x].finished;
        }
    }
    return finished == blockDim.x;
}

// As for cuLaunchKernel, `arguments` points to the bytes of each argument.
template <typename... Types, size_t... n>
void call(void (*kernel)(Types...), void** arguments, std::index_sequence<n...>) {
    kernel(*static_cast<Types*>(arguments[n])...);
}

template <typename... Types>
bool run(void (*kernel)(Types...), const unsigned* shape, bool backwards, void** arguments) {
    body = [=] { call(kernel, arguments, std::index_sequence_for<Types...>()); };
    gridDim = {shape[0], shape[1]};
    blockDim = {shape[2], 1};
    for (unsigned n = 0, blocks = gridDim.x * gridDim.y; n < blocks; ++n) {
        const unsigned block = backwards ? blocks - 1 - n : n;
        blockIdx = {block % gridDim.x, block / gridDim.x};
        if (!run_block(backwards)) return false;
    }
    return true;
}

// The NumPy type that a parameter needs. A table of structures is made of 64-bit words.
template <typename Type>
std::string name() {
    if constexpr (std::is_pointer_v<Type>) {
        return name<std::remove_cv_t<std::remove_pointer_t<Type>>>() + "*";
    }
    if (std::is_class_v<Type>) return "uint64";
    return (std::is_integral_v<Type> ? "int" : "float") + std::to_string(8 * sizeof(Type));
}

template <typename... Types>
const char* parameters(void (*)(Types...)) {
    static const std::string names = ((name<Types>() + " ") + ...);
    return names.c_str();
}

}  // namespace host

static void __syncthreads() { swapcontext(&host::fibers[threadIdx.x].context, &host::scheduler); }

static void atomicAdd(float* sum, float value) { *sum += value; }

#define EXPORT(kernel)                                                                      \
    extern "C" const char* parameters_of_##kernel() { return host::parameters(kernel); }    \
    extern "C" bool run_##kernel(const unsigned* shape, bool backwards, void** arguments) { \
        return host::run(kernel, shape, backwards, arguments);                              \
    }
