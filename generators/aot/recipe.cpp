#include "generators/aot/recipe.h"

#include "runtime/ops/description/image_type.h"
#include "schedules/cpu/tiles.h"

namespace sylvite::aot {

std::vector<Prebuilt> flat_rows_of_samples(bool gives_real) {
    std::vector<Prebuilt> kernels;
    for (const ElementType type : kSampleTypes) {
        kernels.push_back(flat_rows(type, gives_real ? real_result(type) : type));
    }
    return kernels;
}

Recipe recipe_of(const Operator &op) {
    static constexpr std::array kRecipes{
#define SYLVITE_OPERATOR(name) &recipe::name,
#include "runtime/ops/operators.def"
#undef SYLVITE_OPERATOR
    };
    return kRecipes.at(std::ranges::find(catalogue(), &op) - catalogue().begin())();
}

Dense dense_load(fusion::Form form, Access access, Storage storage, Type type,
                 const Halide::Target &target) {
    if (!cpu::has_masked_loads(type, target)) {
        return Dense::none;
    }
    if (form == fusion::Form::channels) {
        return storage >= Storage::interleaved ? Dense::c : Dense::none;
    }
    return storage == Storage::planar && access != Access::gather ? Dense::x : Dense::none;
}

} // namespace sylvite::aot
