#include "schedules/cpu/box.h"
#include "generators/implementations/implementation.h"
#include "schedules/cpu/scanned_box.h"
#include "schedules/cpu/tables.h"

namespace sylvite::aot {
namespace {

using enum ElementType;

// Both filters are made of means over a box: a blur of the samples, and Sauvola's threshold of
// their squares too.
enum class Filter : uint8_t { blur, threshold };

Box box_of(Site &site) {
    return {site.integer("radius"), site.pixel};
}

Expr border_of(Site &site, Filter filter) {
    return filter == Filter::blur ? site.integer("border") : static_cast<int>(Border::reflect);
}

bool has_small_byte_sums(Site &site) {
    return site.inputs[0].type() == Halide::UInt(8) && literal(site.integer("is_small")) == 1;
}

// A variance is the small difference of two large means, so a threshold sums floats in f64.
Type real_sum_type(const Site &site, Filter filter) {
    const Type type = site.inputs[0].type();
    return filter == Filter::blur && type.is_float() ? type : Halide::Float(64);
}

// The powers of `samples` that the filter sums.
std::vector<Func> moments_of(const Func &samples, Filter filter) {
    std::vector moments{samples};
    if (filter == Filter::threshold) {
        moments.push_back(define("square", samples(x, y, c, n) * samples(x, y, c, n)));
    }
    return moments;
}

// `sums` has the box sum of each moment.
Func from_sums(Site &site, const std::vector<Func> &sums, Type exact = Halide::Float(32)) {
    const Box box = box_of(site);
    const Expr mean = box_mean(sums[0], box, exact);
    return site.finish(sums.size() == 1
                           ? mean
                           : sauvola(site.inputs[0].here(),
                                     {mean, box_mean(sums[1], box) - mean * mean}, site.real("k")));
}

Func folded_sum(const Func &source, const Box &box) {
    return box_sum(source, {-box.radius, box.side()}, box.pixel);
}

// Where a CPU would sum in f64, a device sums integers in i64, and f32 in pairs.
Func folded_without_f64(Site &site, Filter filter) {
    const Box box = box_of(site);
    const Image &image = site.inputs[0];
    const Expr area = box.side() * box.side();
    const Func samples =
        with_border(image.type().is_float() ? image : real_image(image, Halide::Int(32)),
                    {border_of(site, filter), box.radius, site.pixel});
    const auto sum_over_box = [&](const Expr &term, const auto &add) -> Expr {
        return box_sum(define("term", term), {-box.radius, box.side()}, box.pixel, add)(x, y, c, n);
    };
    if (image.type().is_float()) {
        const FloatPair sample{samples(x, y, c, n)};
        const auto sum = [&](const FloatPair &term) {
            return unpacked(sum_over_box(packed(term), packed_sum));
        };
        return site.finish(sauvola(image.here(),
                                   moments_of_pairs(sum(sample), sum(sample * sample), area),
                                   site.real("k")));
    }
    const Expr sample = cast<int64_t>(samples(x, y, c, n));
    const Expr sum = sum_over_box(sample, std::plus<Expr>());
    if (filter == Filter::blur) {
        // The window's area is odd, so the mean is never a tie.
        return site.finish(cast(site.type, cast<uint64_t>(sum + area / 2) / cast<uint64_t>(area)));
    }
    const Expr squares = sum_over_box(sample * sample, std::plus<Expr>());
    return site.finish(
        sauvola(image.here(), moments_of_integers(sum, squares, area), site.real("k")));
}

// Integers are summed exactly.
template <Filter filter>
Func folded(Site &site) {
    const Box box = box_of(site);
    const Type sum = has_small_byte_sums(site) ? Halide::Int(32) : real_sum_type(site, filter);
    if (site.is_on_device() && sum.bits() == 64 && site.inputs[0].type().bits() < 64) {
        return folded_without_f64(site, filter);
    }
    std::vector sums = moments_of(with_border(real_image(site.inputs[0], sum),
                                              {border_of(site, filter), box.radius, site.pixel}),
                                  filter);
    for (Func &moment : sums) {
        moment = folded_sum(moment, box);
    }
    return from_sums(site, sums);
}

// The window's area is odd, so the mean is never a tie.
Func short_sums(Site &site) {
    const Box box = box_of(site);
    const Func sum = folded_sum(
        with_border(real_image(site.inputs[0], Halide::UInt(16)), site.edges(box.radius)), box);
    const Expr area = cast<uint16_t>(box.side() * box.side());
    return site.finish(cast<uint8_t>((sum(x, y, c, n) + area / 2) / area));
}

Func blur_adjoint(Site &site) {
    const Box box = box_of(site);
    return filter_adjoint({site.upstream()}, site.edges(box.radius),
                          [&](const std::vector<Func> &dy) {
                              return define("box_spread", box_mean(folded_sum(dy[0], box), box));
                          });
}

template <Filter filter>
Func running(Site &site) {
    const Extended extended = extend(site.inputs[0], site.pixel, border_of(site, filter));
    std::vector<TiledBoxSum> boxes;
    std::vector<Func> sums;
    for (const Func &power :
         moments_of(define("sample", cast<uint32_t>(extended.at(x, y, c, n))), filter)) {
        sums.push_back(
            boxes.emplace_back(tiled_box_sum(site.inputs[0].with(power), box_of(site))).sum);
    }
    const Func result = from_sums(site, sums);
    cpu::schedule_border(extended, cpu::schedule_box_sums(result, boxes, site.target));
    site.streaming = {.rows = 4};
    return result;
}

// For floats, a difference of running totals would lose precision, and spread a NaN. Integers are
// summed in i32 for as long as the widest window allows, and then in f64.
template <Filter filter>
Func scanned(Site &site) {
    const Image &image = site.inputs[0];
    const Box box = box_of(site);
    const Continuation outside{image, site.pixel, border_of(site, filter)};
    const Type real = real_sum_type(site, filter);
    const auto type_for = [&](int bits, int most) {
        return !image.type().is_float() && bits <= most ? Halide::Int(32) : real;
    };
    const int bits = image.type().bits() * (filter == Filter::blur ? 1 : 2);
    std::vector<Expr> moments;
    for (const Func &power : moments_of(real_image(image, type_for(bits, 16)).at, filter)) {
        moments.emplace_back(power(x, y, c, n));
    }
    const ScannedBox s = scanned_box(moments, outside, box.taps(), type_for(bits, 8));
    const Func result = from_sums(site, s.sums, Halide::Float(64));
    cpu::schedule_tables_behind(result);
    cpu::schedule_scanned_box(result, s, site.target);
    return result;
}

template <Filter filter>
double running_cost(const CostedCall & /*call*/) {
    return filter == Filter::blur ? 3 : 6;
}

template <Filter filter>
double scanned_cost(const CostedCall &call) {
    const double passes = std::log2(2 * call.arguments.real("radius") + 1);
    const bool sums_f64 = call.input.type == u16 || call.input.type == f64;
    return filter == Filter::blur ? (1.5 + 0.5 * passes) * (sums_f64 ? 2 : 1) : 8 + 1.2 * passes;
}

template <Filter filter>
Implementations box_filter(Body adjoint) {
    const auto from = [](ElementType type) {
        return flat_rows(type, filter == Filter::blur ? type : u8).with({}, TargetSet::general);
    };
    const auto on_device = [](ElementType type) {
        return any_strides({type, filter == Filter::blur ? type : u8});
    };
    return {
        {.name = "running_sums",
         .loops = Loops::own,
         .forward = running<filter>,
         .cost = running_cost<filter>,
         .on_cpu = {from(u8).with({{"is_small", 1}})}},
        {.name = "scanned",
         .loops = Loops::own,
         .forward = scanned<filter>,
         .cost = scanned_cost<filter>,
         .on_cpu = {from(u8), from(u16), from(f32), from(f64)}},
        {.name = "folded",
         .forward = folded<filter>,
         .adjoint = adjoint,
         .on_device = in_either_layout({on_device(u8).with({{"is_small", 1}}), on_device(f32)}) +
                      Variants{on_device(u8), on_device(u16), on_device(f64)}}};
}

} // namespace

Implementations implement::box_blur() {
    Implementations list = box_filter<Filter::blur>(blur_adjoint);
    Implementation tiny{
        .name = "short_sums", .condition = {{"has_short_sums", 1}}, .forward = short_sums};
    for (const int radius : {1, 2, 3, 4}) {
        tiny.on_cpu.push_back(flat_rows(u8, u8).with({{"radius", radius}}));
    }
    Variants &on_device = list.back().on_device;
    for (const int radius : {2, 1}) {
        on_device = aligned_filters(radius, {{"radius", radius}, {"is_small", 1}}) + on_device;
    }
    list.insert(list.begin(), {with_premultiplied_alpha(), tiny});
    return list;
}

Implementations implement::adaptive_threshold() {
    return box_filter<Filter::threshold>(nullptr);
}

} // namespace sylvite::aot
