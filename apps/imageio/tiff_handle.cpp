#include "apps/imageio/tiff_handle.h"

#include <fcntl.h>
#include <unistd.h>

namespace sylvite::io {
namespace {

struct Failure {
    std::array<char, 256> text{};
    int system_error = 0;
};

thread_local Failure first_failure;

void keep_first_error(const char * /*module*/, const char *format, va_list values) {
    if (first_failure.text[0] == 0) {
        first_failure.system_error = errno;
        std::vsnprintf(first_failure.text.data(), first_failure.text.size(), format, values);
    }
}

[[gnu::constructor]] void take_over_messages() {
    TIFFSetErrorHandler(keep_first_error);
    TIFFSetWarningHandler(nullptr);
}

} // namespace

TiffHandle::TiffHandle(std::FILE *file, const char *mode) : file_(file) {
    if (mode[0] == 'r') {
        input_ = std::make_unique<SeekableFile>(file);
    } else if (file == stdout || !is_regular(file) || ftello(file) != 0 ||
               (fcntl(fileno(file), F_GETFL) & (O_APPEND | O_ACCMODE)) != O_RDWR) {
        stand_in_.reset(std::tmpfile());
        require_done(stand_in_ != nullptr);
    }
    const int descriptor = fileno(input_ != nullptr      ? input_->get()
                                  : stand_in_ != nullptr ? stand_in_.get()
                                                         : file);
    require_done(lseek(descriptor, 0, SEEK_SET) == 0);
    // It reports bad tags that it can do without as errors too.
    forget_errors();
    tiff_.reset(TIFFFdOpen(descriptor, "TIFF", mode));
    if (tiff_ == nullptr) {
        require_no_errors(false);
    }
}

void TiffHandle::go_to(uint64_t offset) const {
    forget_errors();
    if (TIFFCurrentDirOffset(*this) != offset && TIFFSetSubDirectory(*this, offset) == 0) {
        require_no_errors(false);
    }
}

void TiffHandle::finish_writing() {
    checked([&] { return TIFFFlush(*this) != 0; });
    tiff_.reset();
    if (stand_in_ != nullptr) {
        require_done(fseeko(stand_in_.get(), 0, SEEK_SET) == 0);
        copy_rest(stand_in_.get(), file_);
    }
}

void TiffHandle::forget_errors() {
    first_failure.text[0] = 0;
    errno = 0;
}

void TiffHandle::require_no_errors(bool done) {
    if (const std::string_view text = first_failure.text.data(); !text.empty()) {
        const int code = first_failure.system_error;
        refuse("{}{}", text, code != 0 ? ": " + std::generic_category().message(code) : "");
    }
    require(done, "it is not a whole TIFF");
}

} // namespace sylvite::io
