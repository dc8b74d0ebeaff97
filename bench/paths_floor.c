/* The floor of a job on the server's files: a file goes to the device, and from there to a new file, with no
 * maths. Run as `paths_floor IN OUT`; it answers each line of its input with the milliseconds of one pass.
 *
 * The result is mapped and filled by all threads, which on tmpfs is faster than pwrite(). Without CUDA a
 * block of host memory stands for the device. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/size.h"

#if FREQNORM_CUDA
#include <cuda_runtime_api.h>
#endif

constexpr int THREADS = 16;
constexpr size_t CHUNK_BYTES = 2 << 20;

struct worker {
    pthread_t thread;
    void *stream, *buffer;
};

static char *device, *mapping;
static size_t size;
static int input;
static atomic_size_t next_offset;
static pthread_barrier_t barrier;

static void check(bool ok, const char *what)
{
    if (!ok) {
        fprintf(stderr, "paths_floor: %s failed\n", what);
        _exit(1);
    }
}

#if FREQNORM_CUDA
static void allocate(struct worker *workers)
{
    check(cudaMalloc((void **)&device, size) == cudaSuccess, "cudaMalloc");
    for (struct worker *worker = workers; worker < workers + THREADS; worker++)
        check(cudaMallocHost(&worker->buffer, CHUNK_BYTES) == cudaSuccess &&
                  cudaStreamCreate((cudaStream_t *)&worker->stream) == cudaSuccess,
              "setting up a thread");
}

static void copy(const struct worker *worker, void *to, const void *from, size_t bytes)
{
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, worker->stream) == cudaSuccess &&
              cudaStreamSynchronize(worker->stream) == cudaSuccess,
          "a copy");
}
#else
static void allocate(struct worker *workers)
{
    device = malloc(size + THREADS * CHUNK_BYTES);
    check(device, "malloc");
    for (int i = 0; i < THREADS; i++)
        workers[i].buffer = device + size + i * CHUNK_BYTES;
}

static void copy(const struct worker *worker, void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}
#endif

/* Reads while there is no mapping, and writes while there is one. */
static void *work(void *context)
{
    const struct worker *worker = context;

    for (;;) {
        pthread_barrier_wait(&barrier);
        for (size_t at; (at = atomic_fetch_add(&next_offset, CHUNK_BYTES)) < size;) {
            size_t bytes = size_min(CHUNK_BYTES, size - at);

            if (mapping) {
                copy(worker, worker->buffer, device + at, bytes);
                madvise(mapping + at, bytes, MADV_POPULATE_WRITE);
                memcpy(mapping + at, worker->buffer, bytes);
            } else {
                check(pread(input, worker->buffer, bytes, (off_t)at) == (ssize_t)bytes, "reading");
                copy(worker, device + at, worker->buffer, bytes);
            }
        }
        pthread_barrier_wait(&barrier);
    }
    return nullptr;
}

static void let_all_work()
{
    next_offset = 0;
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
}

static void write_result(const char *path)
{
    int output = open(path, O_RDWR | O_CREAT | O_EXCL, 0600);

    check(output >= 0 && ftruncate(output, (off_t)size) == 0, "creating the result");
    mapping = mmap(nullptr, size, PROT_WRITE, MAP_SHARED, output, 0);
    check(mapping != MAP_FAILED, "mapping the result");
    let_all_work();
    munmap(mapping, size);
    mapping = nullptr;
    close(output);
}

int main(int argc, char **argv)
{
    static struct worker workers[THREADS];
    char line[16];

    input = argc == 3 ? open(argv[1], O_RDONLY) : -1;
    check(input >= 0, "opening the input");
    size = (size_t)lseek(input, 0, SEEK_END);
    allocate(workers);
    pthread_barrier_init(&barrier, nullptr, THREADS + 1);
    for (struct worker *worker = workers; worker < workers + THREADS; worker++)
        check(pthread_create(&worker->thread, nullptr, work, worker) == 0, "starting a thread");
    while (fgets(line, sizeof line, stdin)) {
        double start = clock_seconds();

        let_all_work();

        double read = clock_seconds();

        write_result(argv[2]);
        printf("{\"read\": %.3f, \"write\": %.3f}\n", 1e3 * (read - start), 1e3 * (clock_seconds() - read));
        fflush(stdout);
    }
    return 0;
}
