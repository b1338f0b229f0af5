#include "apps/imageio/files.h"

#include "apps/imageio/naming_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <map>

namespace sylvite::io {

namespace fs = std::filesystem;

void CloseFile::operator()(std::FILE *file) const {
    if (file != stdin && file != stdout) {
        std::fclose(file);
    }
}

void require_done(bool done) {
    if (!done) {
        refuse("{}", std::generic_category().message(errno));
    }
}

File open_for_reading(const fs::path &path) {
    File file(path == kPipe ? stdin : std::fopen(path.c_str(), "rbe"));
    require_done(file != nullptr);
    return file;
}

bool is_regular(std::FILE *file) {
    struct stat status{};
    return fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode);
}

bool is_same_file(std::FILE *file, const fs::path &path) {
    struct stat open{};
    struct stat named{};
    return path != kPipe && fstat(fileno(file), &open) == 0 && stat(path.c_str(), &named) == 0 &&
           S_ISREG(open.st_mode) && open.st_dev == named.st_dev && open.st_ino == named.st_ino;
}

std::string identity_of(const fs::path &path) {
    if (struct stat status{}; stat(path.c_str(), &status) == 0) {
        return message("{} {}", static_cast<int64_t>(status.st_dev),
                       static_cast<int64_t>(status.st_ino));
    }
    return fs::weakly_canonical(fs::absolute(path));
}

void require_separate(std::span<const fs::path> outputs, std::span<const fs::path> kept) {
    std::map<std::string, bool> is_output;
    for (const fs::path &path : kept) {
        is_output[identity_of(path)] = false;
    }
    for (const fs::path &path : outputs) {
        const auto [earlier, is_new] = is_output.emplace(identity_of(path), true);
        require(is_new || !earlier->second, "{} would be written twice", path.native());
        require(is_new, "{} is an input, and is not replaced: write another file", path.native());
    }
}

std::string read_up_to(std::FILE *file, size_t most_bytes) {
    std::string content;
    std::array<char, 65536> block{};
    while (content.size() < most_bytes && std::feof(file) == 0) {
        const size_t wanted = std::min(block.size(), most_bytes - content.size());
        const size_t got = std::fread(block.data(), 1, wanted, file);
        require_done(std::ferror(file) == 0);
        content.append(block.data(), got);
    }
    return content;
}

void read_exactly(std::FILE *file, void *to, size_t bytes) {
    if (std::fread(to, 1, bytes, file) != bytes) {
        require_done(std::ferror(file) == 0);
        refuse("it is truncated");
    }
}

void write_all(std::FILE *file, const void *from, size_t bytes) {
    require_done(std::fwrite(from, 1, bytes, file) == bytes);
}

void copy_rest(std::FILE *from, std::FILE *to) {
    while (std::feof(from) == 0) {
        const std::string block = read_up_to(from, 1 << 16);
        write_all(to, block.data(), block.size());
    }
    require_done(std::fflush(to) == 0);
}

SeekableFile::SeekableFile(std::FILE *file) : file_(file) {
    if (!is_regular(file) || ftello(file) != 0) {
        copy_.reset(std::tmpfile());
        require_done(copy_ != nullptr);
        copy_rest(file, copy_.get());
        file_ = copy_.get();
    }
    struct stat status{};
    require_done(fstat(fileno(file_), &status) == 0 && fseeko(file_, 0, SEEK_SET) == 0);
    size_ = status.st_size;
}

std::string SeekableFile::read(uint64_t offset, uint64_t bytes) const {
    std::string content(std::min(bytes, size_ - std::min(offset, size_)), '\0');
    for (size_t done = 0; done < content.size();) {
        const ssize_t got = pread(fileno(file_), &content[done], content.size() - done,
                                  static_cast<off_t>(offset + done));
        require_done(got >= 0);
        require(got > 0, "it is truncated");
        done += got;
    }
    return content;
}

std::string read_file(const fs::path &path, size_t most_bytes) {
    return naming_file("read", path,
                       [&] { return read_up_to(open_for_reading(path).get(), most_bytes); });
}

} // namespace sylvite::io
