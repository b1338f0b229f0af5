// The files that one run reads and writes, a page at a time. Every output appears, or none does.
#pragma once

#include "apps/imageio/output_file.h"

namespace sylvite::io {

class Conversion {
public:
    // Reads the inputs' headers, and refuses to lose any page, frame or view but by `reading`'s
    // choice of one for another file.
    Conversion(std::span<const std::filesystem::path> input_paths,
               std::span<const std::filesystem::path> output_paths, const Reading &reading,
               const Encoding &encoding);

private:
    FileBatch batch_; // The outputs' encoders must go before their files do.
    int64_t pages_left_ = 1;

public:
    std::vector<InputFile> inputs;
    std::vector<OutputFile> outputs;

    // Once each output has this page, moves the input on. It returns false after the last.
    bool next_page();
    // Returns a line for the user about each thing that an output had to leave out.
    std::string commit();
};

} // namespace sylvite::io
