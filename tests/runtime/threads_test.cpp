#include "apps/imageio/files.h"
#include "runtime/core/cpu.h"
#include "tests/support/against_reference.h"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

namespace sylvite::test {
namespace {

namespace fs = std::filesystem;

// Large enough to be shared between threads.
struct Work {
    Random random{1};
    Tensor image = random_f64(random, {2, 150, 170, 3});
    std::vector<double> wanted = results(nullptr);

    std::vector<double> results(sylvite_context *context) const {
        return values_of(run("box_blur(radius=2) | max_pool(kernel=2)", {image}, context)[0]);
    }
    bool is_right(sylvite_context *context) const { return results(context) == wanted; }
};

// Whether `check` holds in a forked child.
template <typename Check>
bool holds_in_child(const Check &check) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        std::_Exit(check() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
}

TEST(Threads, CallAtOnceOnSharedAndSeparateContexts) {
    const Work work;
    const Context shared;
    shared.set_threads(4);
    std::vector<std::jthread> callers(16);
    for (size_t i = 0; i < callers.size(); ++i) {
        callers[i] = std::jthread([&, i] {
            const Context own;
            own.set_threads(3);
            for (int round = 0; round < 8; ++round) {
                EXPECT_TRUE(work.is_right(i % 2 == 0 ? shared : own));
            }
        });
    }
}

TEST(Threads, HaveTheirOwnLastError) {
    EXPECT_EQ(sylvite_context_set_threads(nullptr, -1), SYLVITE_INVALID_ARGUMENT);
    std::thread([] { sylvite_context_set_threads(nullptr, -2); }).join();
    EXPECT_THAT(sylvite_last_error(), testing::HasSubstr("threads is -1"));
}

TEST(Fork, LeavesAWorkingPoolWhileOtherThreadsAreMidCall) {
    const Work work;
    const Context context;
    context.set_threads(3);
    const std::jthread busy([&](const std::stop_token &stop) {
        while (!stop.stop_requested()) {
            EXPECT_TRUE(work.is_right(context));
        }
    });
    for (int round = 0; round < 20; ++round) {
        ASSERT_TRUE(holds_in_child([&] {
            return work.is_right(context) &&
                   std::distance(fs::directory_iterator("/proc/self/task"), {}) > 1;
        }));
    }
}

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
