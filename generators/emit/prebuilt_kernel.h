// A recipe as a kernel whose arguments are passed at run time.
#pragma once

#include "generators/implementations/implementation.h"
#include "schedules/space.h"

namespace sylvite::aot {

struct PrebuiltDefinition {
    std::vector<NamedScalar> scalars; // In the order of the kernel's arguments.
    GroupSpace choices;
};

PrebuiltDefinition define_prebuilt(Signature &signature, const Recipe &recipe,
                                   const Prebuilt &kernel, const Halide::Target &target,
                                   const GroupKnobs &knobs = {});

// What its schedule records know it by, as in "gaussian_blur(u8, u8, radius=2)".
std::string title_of(const Operator &op, const Prebuilt &kernel);

} // namespace sylvite::aot
