// The folder that keeps compiled device programs.
#include "apps/imageio/files.h"
#include "runtime/drivers/binary_cache.h"
#include "tests/support/forked.h"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

namespace sylvite::test {
namespace {

namespace fs = std::filesystem;

class KeptBinaries : public testing::Test {
protected:
    void TearDown() override { fs::remove_all(root); }

    [[nodiscard]] std::vector<fs::path> entries() const {
        return {fs::directory_iterator(folder), {}};
    }

    static void overwrite(const fs::path &entry, const std::string &content) {
        std::ofstream(entry, std::ios::binary) << content;
    }

    const fs::path root = testing::TempDir() + "binaries-" + std::to_string(getpid());
    const fs::path folder = root / "kept";
    const BinaryCache cache{folder, 1000};
};

TEST_F(KeptBinaries, AreFoundOnlyByTheirOwnKey) {
    cache.keep("one", "first");
    const fs::path first = entries().at(0);
    cache.keep("two", "second");
    EXPECT_EQ(BinaryCache(folder, 1000).find("one"), "first");
    EXPECT_EQ(cache.find("two"), "second");
    EXPECT_EQ(cache.find("three"), "");
    const std::string content = io::read_file(first);
    for (const fs::path &entry : entries()) {
        overwrite(entry, content);
    }
    EXPECT_EQ(cache.find("two"), "");
}

TEST_F(KeptBinaries, AreNotFoundAfterAnyDamage) {
    cache.keep("key", "binary");
    const fs::path entry = entries().at(0);
    const std::string whole = io::read_file(entry);
    for (size_t place = 0; place < whole.size(); ++place) {
        std::string flipped = whole;
        flipped[place] ^= 4;
        for (const std::string &damaged : {flipped, whole.substr(0, place), whole + 'x'}) {
            overwrite(entry, damaged);
            EXPECT_EQ(cache.find("key"), "") << place;
        }
    }
    fs::remove(entry);
    ASSERT_EQ(mkfifo(entry.c_str(), S_IRWXU), 0);
    EXPECT_EQ(cache.find("key"), "");
    cache.keep("key", "binary");
    EXPECT_EQ(cache.find("key"), "binary");
}

TEST_F(KeptBinaries, ArePrivateAndAreNotTrustedOtherwise) {
    fs::remove_all(root);
    const mode_t usual = umask(0);
    BinaryCache(folder, 1000).keep("key", "binary");
    umask(usual);
    for (const fs::path &path : {root, folder, entries().at(0)}) {
        EXPECT_EQ(fs::status(path).permissions() & ~fs::perms::owner_all, fs::perms::none) << path;
    }
    for (const fs::path &path : {folder, entries().at(0)}) {
        fs::permissions(path, fs::perms::group_write, fs::perm_options::add);
        EXPECT_EQ(BinaryCache(folder, 1000).find("key"), "");
        fs::permissions(path, fs::perms::group_write, fs::perm_options::remove);
        EXPECT_EQ(BinaryCache(folder, 1000).find("key"), "binary");
    }
}

TEST_F(KeptBinaries, MakeRoomByDroppingTheLeastRecentlyUsed) {
    const std::string binary(400, 'x');
    overwrite(folder / "notes", std::string(2000, 'x'));
    cache.keep("a", binary);
    cache.keep("b", binary);
    for (const fs::path &entry : entries()) {
        fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::hours(1));
    }
    EXPECT_EQ(cache.find("a"), binary);
    cache.keep("c", binary);
    cache.keep("too large", std::string(1000, 'x'));
    EXPECT_EQ(cache.find("a") + cache.find("c"), binary + binary);
    EXPECT_EQ(cache.find("b") + cache.find("too large"), "");
    EXPECT_EQ(entries().size(), 3);
}

TEST_F(KeptBinaries, AreLeftOutWhereTheyCannotBeWritten) {
    overwrite(root / "file", "");
    for (const fs::path &unusable : {root / "file", root / "file" / "below", fs::path()}) {
        const BinaryCache none(unusable, 1000);
        EXPECT_FALSE(none.is_writable());
        none.keep("key", "binary");
        EXPECT_EQ(none.find("key"), "");
    }
    EXPECT_TRUE(holds_in_child([&] {
        const rlimit no_bytes{0, 0};
        setrlimit(RLIMIT_FSIZE, &no_bytes);
        cache.keep("key", "binary");
        return entries().empty();
    }));
}

} // namespace
} // namespace sylvite::test
