#include "apps/imageio/files.h"
#include "runtime/core/cpu.h"
#include "tests/support/calls.h"
#include "tests/support/forked.h"

#include <sched.h>

namespace sylvite::test {
namespace {

namespace fs = std::filesystem;

TEST(ThreadCount, FollowsTheAffinityMask) {
    EXPECT_TRUE(holds_in_child([] {
        cpu_set_t one{};
        CPU_SET(sched_getcpu(), &one);
        return sched_setaffinity(0, sizeof one, &one) == 0 && sylvite_context_threads(nullptr) == 1;
    }));
}

TEST(ThreadCount, FollowsTheTightestCgroupQuota) {
    const fs::path root = fs::path(testing::TempDir()) / message("sylvite-cgroup-{}", getpid());
    const auto write = [&](const std::string &name, std::string_view text) {
        fs::create_directories((root / name).parent_path());
        io::write_file(root / name, text);
    };
    write("proc/self/cgroup", "0::/pod/job\n");
    write("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
    EXPECT_EQ(cgroup_cpu_quota(root), std::nullopt);
    write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
    write("sys/fs/cgroup/cpu.max", "800000 100000\n");
    EXPECT_EQ(cgroup_cpu_quota(root), 3);
    write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/job\n");
    write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
    write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    EXPECT_EQ(cgroup_cpu_quota(root), 1);
    fs::remove_all(root);
}

} // namespace
} // namespace sylvite::test
