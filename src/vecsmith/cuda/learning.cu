// Skip-gram and CBOW. A warp takes a run of neighbouring examples, and lane l holds the columns
// l, l + 32, ... of each row, with a group's six targets in registers.
//
// Moves are added atomically, so none is lost. But all warps that meet a busy row at once see it
// as it was, and together would overshoot; so a row's moves are scaled down by how many of those
// there are. DIM, IS_CBOW and BIAS (the column of the bias, or 0) are set when compiling.

#define GROUP 6
#define SLICES ((DIM + 31) / 32)
#define EACH(i, n) _Pragma("unroll") for (int i = 0; i < (n); i++)
#define EACH_SLICE(j) EACH(j, SLICES) if (32 * j + lane < DIM)

struct Matrix {
    float* rows;
    long long stride;
    const int* uses;  // of each row, in this lesson
    float safe_uses;

    __device__ float* row(int number) const { return rows + number * stride; }
    __device__ float scale(int number) const { return fminf(1.0f, safe_uses / uses[number]); }
};

// Other warps write all the time, so reads pass by this multiprocessor's own cache.
__device__ void add_from(float (&sums)[SLICES], const float* row, float scale, int lane) {
    EACH_SLICE(j) sums[j] += scale * __ldcg(row + 32 * j + lane);
}

__device__ void add_to(float* row, const float (&move)[SLICES], float scale, int lane) {
    EACH_SLICE(j) atomicAdd(row + 32 * j + lane, scale * move[j]);
}

struct Targets {
    float values[GROUP][SLICES], moves[GROUP][SLICES];
    float biases[GROUP], bias_moves[GROUP], signs[GROUP];  // only lane 0 reads a bias

    __device__ Targets(const Matrix& outputs, const int* rows, const signed char* given, int lane)
        : values{}, moves{}, biases{}, bias_moves{} {
        EACH(t, GROUP) {
            add_from(values[t], outputs.row(rows[t]), 1.0f, lane);
            if (BIAS && lane == 0) biases[t] = __ldcg(outputs.row(rows[t]) + BIAS);
            signs[t] = given[t];
        }
    }

    // One step of the input x against all six. Adds to x's move, and returns the loss.
    __device__ float meet(const float (&x)[SLICES], float (&move)[SLICES], float rate) {
        float loss = 0;
        EACH(t, GROUP) {
            float score = BIAS ? biases[t] : 0.0f;
            EACH(j, SLICES) score += x[j] * values[t][j];
            EACH(step, 5) score += __shfl_xor_sync(0xffffffff, score, 16 >> step);
            float margin = signs[t] * score, tail = __expf(-fabsf(margin));
            float g = rate * signs[t] * __fdividef(margin < 0 ? 1.0f : tail, 1.0f + tail);
            loss += fabsf(signs[t]) * (__logf(1.0f + tail) + 0.5f * (fabsf(margin) - margin));
            EACH(j, SLICES) {
                move[j] += g * values[t][j];
                values[t][j] += g * x[j];
                moves[t][j] += g * x[j];
            }
            if (BIAS) bias_moves[t] += g;
        }
        return loss;
    }

    __device__ void hand_back(const Matrix& outputs, const int* rows, int lane) const {
        EACH(t, GROUP) if (signs[t] != 0) {
            float *row = outputs.row(rows[t]), scale = outputs.scale(rows[t]);
            add_to(row, moves[t], scale, lane);
            if (BIAS && lane == 0) atomicAdd(row + BIAS, scale * bias_moves[t]);
        }
    }
};

extern "C" __global__ void count_uses(const int* rows, long long size, int* uses) {
    long long place = blockIdx.x * (long long)blockDim.x + threadIdx.x;
    if (place < size) atomicAdd(uses + rows[place], 1);
}

// One block is one warp. The arrays are those of a `Lesson`.
extern "C" __global__ void __launch_bounds__(32) learn(
    float* input_rows, long long input_stride, const int* input_uses, float safe_input_uses,
    float* output_rows, long long output_stride, const int* output_uses, float safe_output_uses,
    const int* words, const int* examples, const int* rows, const signed char* signs,
    const long long* group_bounds, long long size, float first_rate, float last_rate, double* losses
) {
    const Matrix inputs{input_rows, input_stride, input_uses, safe_input_uses};
    const Matrix outputs{output_rows, output_stride, output_uses, safe_output_uses};
    const int lane = threadIdx.x;
    const long long stop = size * (blockIdx.x + 1) / gridDim.x;
    double all_loss = 0;
    for (long long example = size * blockIdx.x / gridDim.x; example < stop; example++) {
        const int *window = examples + 3 * example, centre = window[0];
        const int left = window[1], right = window[2];
        const float rate = first_rate - (first_rate - last_rate) * example / size;
        float mean[SLICES] = {}, mean_move[SLICES] = {}, loss = 0;
        for (int at = left; IS_CBOW && at < right; at++)
            if (at != centre) add_from(mean, inputs.row(words[at]), 1.0f / (right - left - 1), lane);

        for (long long group = group_bounds[example]; group < group_bounds[example + 1]; group++) {
            Targets targets(outputs, rows + GROUP * group, signs + GROUP * group, lane);
            if (IS_CBOW) loss += targets.meet(mean, mean_move, rate);
            for (int at = left; !IS_CBOW && at < right; at++) {
                if (at == centre) continue;
                float x[SLICES] = {}, move[SLICES] = {};
                add_from(x, inputs.row(words[at]), 1.0f, lane);
                loss += targets.meet(x, move, rate);
                add_to(inputs.row(words[at]), move, inputs.scale(words[at]), lane);
            }
            targets.hand_back(outputs, rows + GROUP * group, lane);
        }

        for (int at = left; IS_CBOW && at < right; at++)
            if (at != centre) add_to(inputs.row(words[at]), mean_move, inputs.scale(words[at]), lane);
        all_loss += loss;
    }
    if (lane == 0) losses[blockIdx.x] = all_loss;
}
