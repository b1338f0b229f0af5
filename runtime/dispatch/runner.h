#pragma once

namespace sylvite {

class Invocation;

// Each runs an operator's kernels. No output is empty.
struct Runner {
    void (*on_cpu)(Invocation &);
    void (*on_device)(Invocation &); // Every tensor is on the call's device.
};

} // namespace sylvite
