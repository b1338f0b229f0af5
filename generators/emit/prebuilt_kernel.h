// One variant of an implementation, as a kernel whose arguments are passed at run time.
#pragma once

#include "generators/emit/signature.h"
#include "generators/implementations/implementation.h"
#include "runtime/dispatch/kernel_table.h"
#include "schedules/space.h"

namespace sylvite::aot {

struct ListedVariant {
    const Operator *op;
    const Implementation *implementation;
    const Variant *variant;
    bool is_on_device;

    // As in "max_pool_rows_3". Adding another implementation leaves it as it is.
    [[nodiscard]] std::string name() const;
    // What its schedule records know it by, as in "gaussian_blur(u8, u8, radius=2)" or, with loops
    // of its own, "integral_image(u8, i32): scan, over flat rows".
    [[nodiscard]] std::string title() const;
    // What a call must meet, all of which the kernel has as literals.
    [[nodiscard]] Requirements condition() const;
    // The target whose kernel serves the callers of `asked`, if it has one for them.
    [[nodiscard]] std::optional<KernelTarget> built_for(const KernelTarget &asked) const;
};

// In the order of the operator's list.
std::vector<ListedVariant> variants_of(const Operator &op, bool on_device);

struct NamedScalar {
    std::string_view name;
    PassedScalar::Kind kind;

    bool operator==(const NamedScalar &) const = default;
};

struct PrebuiltDefinition {
    std::vector<NamedScalar> scalars; // In the order of the kernel's arguments.
    GroupSpace choices;

    // Loops of a body's own may have none.
    [[nodiscard]] bool has_knobs() const { return choices.knobs != GroupKnobs(); }
};

// Returns the scalars that the table passes, without the time that scheduling takes. The table has
// one list for all targets, so a body must read the same values whatever its target and knobs.
std::vector<NamedScalar> scalars_of(const ListedVariant &listed);

PrebuiltDefinition define_prebuilt(Signature &signature, const ListedVariant &listed,
                                   const Halide::Target &target, const GroupKnobs &knobs = {});

} // namespace sylvite::aot
