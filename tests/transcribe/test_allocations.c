/* Counts what this program and its libraries ask of the allocator and of mmap. */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/api/transcripts.h"
#include "transcribe/scheduler/scheduler.h"

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

static atomic_long allocations;

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)

int install_hooks(void (*on_malloc)(const void *, size_t), void (*on_free)(const void *)) __asm__(
    "__sanitizer_install_malloc_and_free_hooks");

static void on_malloc(const void *memory, size_t size)
{
    (void)memory, (void)size;
    allocations++;
}

static void on_free(const void *memory)
{
    (void)memory;
}

__attribute__((constructor)) static void start_counting(void)
{
    install_hooks(on_malloc, on_free);
}

#else

#define COUNTED(name, parameters, arguments)                                                       \
    void *system_##name parameters __asm__("__libc_" #name);                                       \
    ASR_API void *counted_##name parameters __asm__(#name);                                        \
    void *counted_##name parameters                                                                \
    {                                                                                              \
        allocations++;                                                                             \
        return system_##name arguments;                                                            \
    }

COUNTED(malloc, (size_t size), (size))
COUNTED(calloc, (size_t count, size_t size), (count, size))
COUNTED(realloc, (void *memory, size_t size), (memory, size))

#endif

ASR_API long counted_mmap(void *at, size_t size, int access, int flags, int file,
                          off_t offset) __asm__("mmap");

long counted_mmap(void *at, size_t size, int access, int flags, int file, off_t offset)
{
    allocations++;
    return syscall(SYS_mmap, at, size, access, flags, file, offset);
}

TEST(the_count_sees_the_heap_and_the_arena)
{
    Error error;
    Arena arena = {0};
    long before = allocations;
    free(allocate(1, 1, &error));
    assert_int_equal(allocations, before + 1);
    arena_push(&arena, 1);
    assert_int_equal(allocations, before + 2);
    arena_free(&arena);
}

/* Only a step that starts or ends an attempt at a window may allocate. */
static void assert_no_allocation_per_token(const char *precision)
{
    use_scratch_cache();
    asr_model *model = open_model(options_of("model=" RANDOM_MODEL " precision=%s", precision));
    asr_recognizer *recognizer = create_recognizer(model, "batch=1 threads=1");
    asr_job *job = submit(recognizer, "", scratch_audio("a.au", signal_samples(), SIGNAL_SAMPLES));
    const Slot *slot = &recognizer->runners[0]->lanes[0].slot;
    int tokens = 0;
    while (asr_job_running(job)) {
        bool was_searching = slot->searching && slot->tokens.phase == PHASE_SEARCHING;
        long before = allocations;
        assert_int_equal(asr_recognizer_step(recognizer, NULL), ASR_OK);
        if (!was_searching || !slot->searching || slot->tokens.phase != PHASE_SEARCHING) continue;
        assert_int_equal(allocations - before, 0);
        tokens++;
    }
    assert_true(tokens >= 20);
    asr_job_free(job);
    asr_recognizer_free(recognizer);
    asr_model_free(model);
}

TEST(decoding_in_int8_allocates_nothing_per_token)
{
    assert_no_allocation_per_token("int8");
}

TEST(decoding_in_f32_allocates_nothing_per_token)
{
    assert_no_allocation_per_token("f32");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_count_sees_the_heap_and_the_arena),
        cmocka_unit_test(decoding_in_int8_allocates_nothing_per_token),
        cmocka_unit_test(decoding_in_f32_allocates_nothing_per_token),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
