#include "runtime/dispatch/alpha.h"

#include "kernels/alpha.h"
#include "runtime/catalogue/description/alpha.h"
#include "runtime/core/transfer.h"

namespace sylvite {
namespace {

View floats_like(Call &call, View view) {
    view.type = real_result(view.type);
    view = view.in_c_order();
    return placed_in(call, call.scratch(view.bytes()), view);
}

template <typename Table, typename... Scalars>
void step(Call &call, const Table &table, ElementType type, const ImageView &from,
          const ImageView &to, Scalars... scalars) {
    const bool is_rgba =
        from.c.extent == 4 && from.is_stored(Storage::packed) && to.is_stored(Storage::packed);
    const Storage storage = is_rgba ? Storage::packed : Storage::any;
    call.run(kernel(table, call, {name_of(type), "", is_rgba ? "rgba" : ""}), from.buffer(storage),
             scalars..., to.buffer(storage));
}

} // namespace

void run_weighing_by_alpha(Invocation &invocation,
                           const std::function<void(Invocation &)> &run_plain) {
    Call &call = invocation.call;
    const ElementType type = invocation.inputs[0].type;
    Arguments arguments = invocation.arguments;
    arguments.set(arguments.index_of("alpha"), Value::of_number(0));
    double padding = 0;
    if (std::ranges::count(invocation.op.parameters, "value", &Parameter::name) > 0) {
        padding = arguments.real("value");
        arguments.set(arguments.index_of("value"), Value::of_number(kPaddingMark));
    }
    const View weighed = floats_like(call, invocation.inputs[0]);
    const View filtered = floats_like(call, invocation.outputs[0]);
    step(call, kernels::weigh_by_alpha, type, invocation.input(0, Storage::any),
         invocation.image_of(weighed));
    Invocation plain(invocation.op, call, arguments, {&weighed, 1}, {&filtered, 1});
    plain.strip = invocation.strip;
    run_plain(plain);
    plain.finish();
    step(call, kernels::divide_by_alpha, type, invocation.image_of(filtered),
         invocation.output(0, Storage::any), padding);
}

} // namespace sylvite
