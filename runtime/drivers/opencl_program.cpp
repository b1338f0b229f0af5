#include "runtime/drivers/opencl_program.h"

#include "runtime/drivers/binary_cache.h"

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <vector>

namespace sylvite::opencl {
namespace {

using OwnedProgram = std::unique_ptr<void, int (*)(void *)>;

std::string text_of(Functions::Query *query, void *object, unsigned name) {
    return text_from([&](auto... rest) { query(object, name, rest...); });
}

class Compiler {
public:
    Compiler(const Functions &cl, void *context, void *device)
        : cl_(cl), context_(context), device_(device) {
        if ((ask<uint64_t>(cl.device_info, device, kDeviceFloats) & kRoundsDivisionCorrectly) !=
            0) {
            options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
        }
    }

    // Names all that a binary depends on besides its source.
    [[nodiscard]] std::string identity() const {
        void *platform = ask<void *>(cl_.device_info, device_, kDevicePlatform);
        return message("{}\n{}\n{}\n{}\n{}\n{}\n",
                       text_of(cl_.platform_info, platform, kPlatformName),
                       text_of(cl_.platform_info, platform, kPlatformVersion),
                       text_of(cl_.device_info, device_, kDeviceName),
                       text_of(cl_.device_info, device_, kDeviceVersion),
                       text_of(cl_.device_info, device_, kDriverVersion), options_);
    }

    [[nodiscard]] OwnedProgram from_source(const std::string &source) const {
        int result = 0;
        const char *text = source.c_str();
        OwnedProgram program(cl_.create_program(context_, 1, &text, nullptr, &result),
                             cl_.release_program);
        check(result, "read a kernel");
        if (!builds(program.get())) {
            const std::string log = text_from(
                [&](auto... rest) { cl_.build_info(program.get(), device_, kBuildLog, rest...); });
            throw Error(SYLVITE_DEVICE_ERROR,
                        message("{} could not build a kernel: {}",
                                text_of(cl_.device_info, device_, kDeviceName),
                                log.substr(0, 400)));
        }
        return program;
    }

    // The result is null if the driver refuses the binary.
    [[nodiscard]] OwnedProgram from_binary(const std::string &binary) const {
        int result = 0;
        const size_t size = binary.size();
        const char *bytes = binary.data();
        OwnedProgram program(
            cl_.load_program(context_, 1, &device_, &size, &bytes, nullptr, &result),
            cl_.release_program);
        if (result != 0 || !builds(program.get())) {
            program.reset();
        }
        return program;
    }

    // The result is empty if the driver gives none. A program has a place for the binary of each
    // device in its context.
    [[nodiscard]] std::string binary_of(void *program) const {
        const auto fills = [&](unsigned name, auto &values) {
            return cl_.program_info(program, name, std::span(values).size_bytes(),
                                    static_cast<void *>(values.data()), nullptr) == 0;
        };
        std::array<unsigned, 1> count{};
        if (!fills(kProgramDeviceCount, count)) {
            return {};
        }
        std::vector<void *> devices(count[0]);
        std::vector<size_t> sizes(count[0]);
        if (!fills(kProgramDevices, devices) || !fills(kProgramBinarySizes, sizes)) {
            return {};
        }
        std::vector<std::string> binaries(count[0]);
        std::vector<char *> places;
        for (size_t i = 0; i < binaries.size(); ++i) {
            binaries[i].resize(sizes[i]);
            places.push_back(sizes[i] > 0 ? binaries[i].data() : nullptr);
        }
        const size_t own = std::ranges::find(devices, device_) - devices.begin();
        return own < binaries.size() && fills(kProgramBinaries, places) ? binaries[own] : "";
    }

private:
    [[nodiscard]] bool builds(void *program) const {
        return cl_.build(program, 1, &device_, options_.c_str(), nullptr, nullptr) == 0;
    }

    const Functions &cl_;
    void *context_;
    void *device_;
    std::string options_ = "-w -D MAX_CONSTANT_BUFFER_SIZE=0 -D MAX_CONSTANT_ARGS=0";
};

} // namespace

void *build_program(const Functions &cl, void *context, void *device, const std::string &source) {
    // Halide 21 calls this by a name that it does not define for OpenCL.
    const std::string text = "#define halide_popcount popcount\n" + source;
    const Compiler compiler(cl, context, device);
    const BinaryCache cache = BinaryCache::of_user();
    const std::string key = compiler.identity() + text;
    if (const std::string binary = cache.find(key); !binary.empty()) {
        if (OwnedProgram program = compiler.from_binary(binary)) {
            return program.release();
        }
    }
    OwnedProgram program = compiler.from_source(text);
    // Some drivers do more compiling when they are asked for a binary.
    if (cache.is_writable()) {
        cache.keep(key, compiler.binary_of(program.get()));
    }
    return program.release();
}

} // namespace sylvite::opencl
