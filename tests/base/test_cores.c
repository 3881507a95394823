#include <limits.h>
#include <sched.h>

#include "base/cores.h"
#include "tests/support/testing.h"

static int quota_for(const char *root, const char *listing)
{
    return cores_in_quota(scratch_path(root), scratch_text("listing", listing));
}

TEST(the_tightest_ancestor_counts_rounded_up)
{
    scratch_text("two/pod/cpu.max", "250000 100000\n");
    scratch_text("two/pod/free/cpu.max", "max 100000\n");
    scratch_text("two/pod/loose/cpu.max", "800000 100000\n");
    scratch_text("two/pod/tight/cpu.max", "5000 100000\n");
    assert_int_equal(quota_for("two", "0::/\n"), INT_MAX);
    assert_int_equal(quota_for("two", "0::/pod/free\n"), 3);
    assert_int_equal(quota_for("two", "0::/pod/loose\n"), 3);
    assert_int_equal(quota_for("two", "0::/pod/tight/unseen\n"), 1);
    assert_int_equal(cores_in_quota(scratch_path("two"), scratch_path("absent")), INT_MAX);
}

TEST(the_first_version_is_read_however_it_is_listed)
{
    scratch_text("one/cpu/cpu.cfs_quota_us", "-1\n");
    scratch_text("one/cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(quota_for("one", "4:cpu:/\n"), INT_MAX);

    /* A container sees its own group at the root, but is told the host's name for it. */
    scratch_text("one/cpu/cpu.cfs_quota_us", "200000\n");
    assert_int_equal(quota_for("one", "5:cpuset:/a\n4:cpu,cpuacct:/docker/a\n0::/\n"), 2);
    assert_int_equal(quota_for("one", "4:cpuacct,cpu:/docker/a\n"), 2);
    assert_int_equal(quota_for("one", "4:cpu:/kubepods.slice:cri-containerd:a\n"), 2);
    assert_int_equal(quota_for("one", "5:cpuset:/a:cpu:b\n3:cpuacct:/\nrubbish\n"), INT_MAX);
}

TEST(the_affinity_mask_counts)
{
    cpu_set_t before, one;
    assert_false(sched_getaffinity(0, sizeof before, &before));
    assert_in_range(cores_available(), 1, CPU_COUNT(&before));
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_false(sched_setaffinity(0, sizeof one, &one));
    assert_int_equal(cores_available(), 1);
    assert_false(sched_setaffinity(0, sizeof before, &before));
}

TEST(memory_is_limited_by_the_tightest_group_of_either_version)
{
    scratch_text("memory/pod/memory.max", "2000000000\n");
    scratch_text("memory/pod/free/memory.max", "max\n");
    scratch_text("memory/memory/job/memory.limit_in_bytes", "700000000\n");
    const char *root = scratch_path("memory");
    assert_int_equal(memory_in_quota(root, scratch_text("listing", "0::/pod/free\n")), 2000000000);
    assert_int_equal(memory_in_quota(root, scratch_text("listing", "4:memory:/job\n0::/\n")),
                     700000000);
    assert_int_equal(memory_in_quota(root, scratch_text("listing", "0::/\n")), LONG_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_ancestor_counts_rounded_up),
        cmocka_unit_test(the_first_version_is_read_however_it_is_listed),
        cmocka_unit_test(the_affinity_mask_counts),
        cmocka_unit_test(memory_is_limited_by_the_tightest_group_of_either_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
