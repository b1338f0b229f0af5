#include "apps/imageio/jpeg_source.h"

#include <sys/stat.h>
#include <unistd.h>

namespace sylvite::io {

JpegSource::JpegSource(std::FILE *file) : file_(file) {
    if (is_regular(file)) {
        start_ = ftello(file);
    } else {
        piped_.emplace();
    }
}

std::string_view JpegSource::next() {
    // libjpeg-turbo takes a slower path through the last 3 to 5 KiB of each block.
    block_.resize(size_t{1} << 17);
    if (offset_) {
        const std::string_view bytes = read(*offset_, block_);
        *offset_ += std::ssize(bytes);
        return bytes;
    }
    const std::string_view bytes(block_.data(), std::fread(block_.data(), 1, block_.size(), file_));
    require_done(std::ferror(file_) == 0);
    if (piped_) {
        piped_->append(bytes);
    }
    return bytes;
}

std::string_view JpegSource::read(int64_t offset, std::string &buffer) const {
    const ssize_t got = pread(fileno(file_), buffer.data(), buffer.size(), offset);
    require_done(got >= 0);
    return {buffer.data(), static_cast<size_t>(got)};
}

int64_t JpegSource::share() {
    if (piped_) {
        copy_.reset(std::tmpfile());
        require_done(copy_ != nullptr);
        write_all(copy_.get(), piped_->data(), piped_->size());
        copy_rest(file_, copy_.get());
        file_ = copy_.get();
        piped_.reset();
    }
    struct stat status{};
    require_done(fstat(fileno(file_), &status) == 0);
    return status.st_size - start_;
}

} // namespace sylvite::io
