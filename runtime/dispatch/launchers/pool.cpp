#include "kernels/pool.h"
#include "kernels/plane_pool.h"
#include "kernels/pool_grad.h"
#include "runtime/catalogue/pool_tiles.h"
#include "runtime/dispatch/invocation.h"
#include "runtime/dispatch/launchers/averages.h"
#include "runtime/dispatch/small_planes.h"

namespace sylvite {
namespace {

using Window = WindowAxis<int64_t>;

struct Windows {
    Window columns, rows;
};

// With a stride of 1, the windows of flat rows are those of a plane, dilated by the `pixel` size.
Windows windows_of(const Invocation &invocation, Pooling pooling, int64_t pixel = 1) {
    const ImageView image = invocation.image_of(invocation.inputs[0]);
    const auto along = [&](int axis, int64_t size, int64_t scale) {
        const WindowAxis<Size> w = window_axis(pooling, invocation.arguments, axis, size);
        const auto scaled = [&](const Size &length) { return length.value() * scale; };
        return Window{scaled(w.size),   w.taps.value(),  w.stride.value(), scaled(w.dilation),
                      scaled(w.before), scaled(w.after), scaled(w.windows)};
    };
    return {along(1, image.x.extent, pixel), along(0, image.y.extent, 1)};
}

auto spread(const Window &w) {
    return std::tuple_cat(w.fields());
}

// Flat rows of stride 1 may have any dilation along them.
std::string_view form_of(const Windows &windows, bool is_flat = false) {
    const auto suits = [&](const PoolForm &form) {
        const auto fits = [&](const Window &window, bool may_dilate) {
            return window.taps == form.taps && window.stride == form.stride &&
                   (window.dilation == 1 || may_dilate);
        };
        return fits(windows.columns, is_flat) && fits(windows.rows, false);
    };
    const auto *found = std::ranges::find_if(kPoolForms, suits);
    return found != kPoolForms.end() ? found->name : suits(kWidePoolForm) ? kWidePoolForm.name : "";
}

bool is_centred(const Window &window) {
    return window.windows == window.size && window.before == window.taps / 2 &&
           window.after == window.before;
}

template <typename PlaneTable, typename Table, typename... Options>
void pool(Invocation &invocation, Pooling pooling, const PlaneTable &plane_table,
          const Table &table, Options... options) {
    Windows windows = windows_of(invocation, pooling);
    const ImageView given = invocation.image_of(invocation.inputs[0]);
    // Vectors across a few channels would be mostly empty.
    const bool is_shallow =
        given.c.extent < 32 && given.is_stored(Storage::packed) && given.channels_are_innermost();
    const bool is_flat = is_shallow && windows.columns.stride == 1;
    const bool reads_flat = is_flat || (is_shallow && given.type == ElementType::f32);
    const Storage storage =
        reads_flat ? Storage::packed
                   : invocation.storage_like(invocation.inputs[0], Storage::interleaved);
    if (is_flat) {
        windows = windows_of(invocation, pooling, given.c.extent);
    }
    const ImageView from = invocation.input(0, storage);
    const ImageView to = invocation.output(0, storage);
    if (storage == Storage::planar && has_small_planes(from) && has_small_planes(to) &&
        is_centred(windows.columns) && is_centred(windows.rows)) {
        if (auto *found =
                find_kernel(plane_table, invocation.call, {name_of(from.type), form_of(windows)})) {
            invocation.call.run(found, planes_as_rows(from).buffer(), from.x.extent, options...,
                                planes_as_rows(to).buffer());
            return;
        }
    }
    const int64_t depth = is_flat || storage == Storage::planar ? 0 : given.c.extent;
    const Tags tags{name_of(given.type), name_of(is_flat ? Storage::planar : storage),
                    form_of(windows, is_flat)};
    invocation.call.run(kernel(table, invocation.call, tags),
                        (reads_flat ? from.flat(storage) : from).buffer(), spread(windows.columns),
                        spread(windows.rows), given.c.extent, options...,
                        pool_tile(windows.columns, windows.rows, depth),
                        (is_flat ? to.flat(storage) : to).buffer());
}

// `extra` gives the kernel's argument after the windows.
template <typename Table, typename Extra>
void pool_grad(Invocation &invocation, Pooling pooling, const Table &table, const Extra &extra) {
    const Windows windows = windows_of(invocation, pooling);
    // The tile of a large window stays in cache only with one channel at a time.
    const bool large = windows.columns.span() * windows.rows.span() > 64;
    const Storage storage =
        large ? Storage::planar
              : invocation.storage_like(invocation.outputs[0], Storage::interleaved);
    const ImageView upstream = invocation.input(1, storage);
    invocation.call.run(kernel(table, invocation.call,
                               {name_of(upstream.type), name_of(storage), form_of(windows)}),
                        upstream.buffer(), spread(windows.columns), spread(windows.rows),
                        extra(storage),
                        pool_grad_tile(windows.columns, windows.rows, storage == Storage::planar),
                        invocation.output(0, storage).buffer());
}

} // namespace

void average_planes(Call &call, const Window &columns, const Window &rows, const ImageView &from,
                    const ImageView &to) {
    const Tags tags{name_of(from.type), name_of(Storage::planar), form_of({columns, rows})};
    call.run(kernel(kernels::avg_pool, call, tags), from.buffer(), spread(columns), spread(rows), 1,
             false, pool_tile(columns, rows, 0), to.buffer());
}

void spread_planes(Call &call, const Window &columns, const Window &rows, const ImageView &from,
                   const ImageView &to) {
    const Tags tags{name_of(from.type), name_of(Storage::planar), form_of({columns, rows})};
    call.run(kernel(kernels::avg_pool_grad, call, tags), from.buffer(), spread(columns),
             spread(rows), false, pool_grad_tile(columns, rows, true), to.buffer());
}

void run::max_pool(Invocation &invocation) {
    pool(invocation, Pooling::max, kernels::plane_max_pool, kernels::max_pool);
}

void run::avg_pool(Invocation &invocation) {
    pool(invocation, Pooling::average, kernels::plane_avg_pool, kernels::avg_pool,
         invocation.arguments.flag("count_include_pad"));
}

void run::max_pool_grad(Invocation &invocation) {
    pool_grad(invocation, Pooling::max, kernels::max_pool_grad,
              [&](Storage storage) { return invocation.input(0, storage).buffer(); });
}

void run::avg_pool_grad(Invocation &invocation) {
    pool_grad(invocation, Pooling::average, kernels::avg_pool_grad,
              [&](Storage) { return invocation.arguments.flag("count_include_pad"); });
}

} // namespace sylvite
