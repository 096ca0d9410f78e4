// The recurrence of a BiLSTM. Block (n, d) walks the whole of sequence n in direction d.
// Its threads pass values to each other through global memory, so any number of units fits.

enum Gate { INPUT, FORGET, CANDIDATE, OUTPUT };

__device__ inline float sigmoid(float x) { return 0.5f + 0.5f * tanhf(0.5f * x); }

// Column `column` of a matrix, times a vector. Neighbouring threads read neighbouring columns.
__device__ inline float dot(const float* matrix, int width, int column, const float* x, int size) {
    float sum = 0.0f;
#pragma unroll 8
    for (int k = 0; k < size; ++k) sum += row(matrix, k, width)[column] * x[k];
    return sum;
}

KERNEL recur(
    const int* items,        // (T,) rows of `projected`
    const int* offsets,      // (N + 1,)
    int units,
    float* gates,            // (2, T, 4H)
    float* cells,            // (2, T, H) before each step; zeros on entry
    float* states,           // (2, T, H) likewise
    const float* projected,  // (V, 2, 4H)
    const float* bias,       // (2, 4H)
    const float* w_state,    // (2, H, 4H), transposed
    float* h                 // (T, 2, H)
) {
    const int d = blockIdx.y, first = offsets[blockIdx.x], after = offsets[blockIdx.x + 1];
    const int tokens = offsets[gridDim.x], width = 4 * units, onward = d ? -1 : 1;
    const float* w = row(w_state, d * units, width);
    for (int step = 0; step < after - first; ++step) {
        const int token = d ? after - 1 - step : first + step, now = d * tokens + token;
        float* gate = row(gates, now, width);
        SHARE_OUT(j, width) {
            float sum = row(projected, 2 * items[token] + d, width)[j] + row(bias, d, width)[j];
            if (step) sum += dot(w, width, j, row(states, now, units), units);
            gate[j] = j / units == CANDIDATE ? tanhf(sum) : sigmoid(sum);
        }
        __syncthreads();
        SHARE_OUT(k, units) {
            const float i = gate[INPUT * units + k], f = gate[FORGET * units + k];
            const float a = gate[CANDIDATE * units + k], o = gate[OUTPUT * units + k];
            const float c = f * row(cells, now, units)[k] + i * a, output = o * tanhf(c);
            row(h, 2 * token + d, units)[k] = output;
            if (step + 1 < after - first) {
                row(cells, now + onward, units)[k] = c;
                row(states, now + onward, units)[k] = output;
            }
        }
        __syncthreads();
    }
}

// Replaces `gates` by the gradients of their inputs, and adds those to `g_projected`.
KERNEL recur_backward(
    const int* items,
    const int* offsets,
    int units,
    float* gates,
    const float* cells,
    const float* w_state,  // (2, 4H, H)
    const float* gh,       // (T, 2, H)
    float* carried,        // (N, 2, 5, H) zeros: the state's gradient by gate, then the cell's
    float* g_projected     // (V, 2, 4H) zeros
) {
    const int d = blockIdx.y, first = offsets[blockIdx.x], after = offsets[blockIdx.x + 1];
    const int tokens = offsets[gridDim.x], width = 4 * units;
    float* g_state = row(carried, 2 * blockIdx.x + d, 5 * units);
    float* g_cell = g_state + width;
    for (int step = after - first - 1; step >= 0; --step) {
        const int token = d ? after - 1 - step : first + step, now = d * tokens + token;
        float* gate = row(gates, now, width);
        SHARE_OUT(k, units) {
            const float i = gate[INPUT * units + k], f = gate[FORGET * units + k];
            const float a = gate[CANDIDATE * units + k], o = gate[OUTPUT * units + k];
            const float c_before = row(cells, now, units)[k];
            const float squashed = tanhf(f * c_before + i * a);
            float g_output = row(gh, 2 * token + d, units)[k];
            for (int part = k; part < width; part += units) g_output += g_state[part];
            const float gc = g_cell[k] + g_output * o * (1.0f - squashed * squashed);
            gate[INPUT * units + k] = gc * a * i * (1.0f - i);
            gate[FORGET * units + k] = gc * c_before * f * (1.0f - f);
            gate[CANDIDATE * units + k] = gc * i * (1.0f - a * a);
            gate[OUTPUT * units + k] = g_output * squashed * o * (1.0f - o);
            g_cell[k] = gc * f;
        }
        __syncthreads();
        SHARE_OUT(j, width) {
            atomicAdd(row(g_projected, 2 * items[token] + d, width) + j, gate[j]);
            const int k = j % units, start = j - k;  // of the rows of this thread's gate
            const float* w = row(w_state, d * width + start, units);
            if (step) g_state[j] = dot(w, units, k, gate + start, units);
        }
        __syncthreads();
    }
}
