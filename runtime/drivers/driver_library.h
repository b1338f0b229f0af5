// A driver is loaded at run time, so that programs start on machines without it.
#pragma once

#include "runtime/base/error.h"

#include <dlfcn.h>

namespace sylvite {

class DriverLibrary {
public:
    explicit DriverLibrary(const char *file) : file_(file), handle_(dlopen(file, RTLD_NOW)) {
        if (handle_ == nullptr) {
            problem = message("its driver did not load ({})", dlerror());
        }
    }

    std::string problem; // This says why the driver cannot be used, if it cannot.

protected:
    // A Symbol converts to a pointer to any function.
    struct Symbol {
        void *address;

        template <typename Function>
        operator Function *() const {
            return reinterpret_cast<Function *>(address);
        }
    };

    // A preloaded checker, such as Oclgrind, comes before the driver.
    Symbol find(const char *name) {
        if (!problem.empty()) {
            return {nullptr};
        }
        void *address = dlsym(RTLD_DEFAULT, name);
        address = address != nullptr ? address : dlsym(handle_, name);
        if (address == nullptr) {
            problem = message("its driver is too old: {} has no {}", file_, name);
        }
        return {address};
    }

private:
    const char *file_;
    void *handle_;
};

} // namespace sylvite
