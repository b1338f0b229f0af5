#include "schedules/gpu/vectors/byte_tables.h"

namespace sylvite::gpu::vectors {
namespace {

constexpr const char *kTables = "byte_tables";
// Arithmetic that is shorter than this beats a lookup, whose threads meet in the same banks.
constexpr int kLeastCost = 8;
constexpr size_t kMostTables = 8;

// Each table has room for words. Narrower entries lie densely, and so meet in fewer banks.
Expr entry_index(int table, const Expr &index, Type type) {
    return cast<int32_t>(index) + table * ByteTables::kEntries * 4 / type.bytes();
}

} // namespace

ByteTables::Curve ByteTables::curve_of(int number) {
    if (const auto known = curves_.find(number); known != curves_.end()) {
        return known->second;
    }
    const Value &value = values_[number];
    if (value.varies == 0) {
        return {};
    }
    const bool is_source = value.operands.empty() || value.definition.as<ir::Load>() != nullptr;
    Curve curve{is_source ? Curve::kMany : Curve::kNone, value.cost};
    for (const int operand : value.integer >= 0 ? std::vector{value.integer} : value.operands) {
        const Curve part = curve_of(operand);
        if (part.byte != Curve::kNone) {
            curve.byte =
                curve.byte == Curve::kNone || curve.byte == part.byte ? part.byte : Curve::kMany;
        }
        curve.cost = std::min(curve.cost + part.cost, kLeastCost);
    }
    if (curve.byte == Curve::kMany && value.name.type() == Halide::UInt(8)) {
        curve = {number, 0};
    }
    return curves_[number] = curve;
}

Expr ByteTables::at_index(int number, int byte, std::map<int, Expr> &done) {
    if (values_[number].varies == 0) {
        return values_[number].name;
    }
    const auto below = [&](int operand) { return at_index(operand, byte, done); };
    if (const int integer = values_[number].integer; !done.contains(number)) {
        done[number] = values_.whole(number == byte ? cast<uint8_t>(index_)
                                     : integer >= 0 ? cast<float>(below(integer))
                                                    : values_.rewritten(number, below));
    }
    return done[number];
}

int ByteTables::shortened(int number) {
    if (const auto known = lookups_.find(number); known != lookups_.end()) {
        return known->second;
    }
    const Curve curve = curve_of(number);
    const Type type = values_[number].name.type();
    // A u32 is on its way into a word, and would need a table for each place that it takes there.
    const bool is_entry = !type.is_bool() && type.bytes() <= 4 && type != Halide::UInt(32);
    if (curve.byte < 0 || curve.cost < kLeastCost || !is_entry) {
        return number;
    }
    std::map<int, Expr> done;
    const Expr entry = at_index(number, curve.byte, done);
    const size_t table =
        std::ranges::find_if(entries_, [&](const Expr &one) { return one.same_as(entry); }) -
        entries_.begin();
    if (table == kMostTables) {
        return number;
    }
    if (table == entries_.size()) {
        entries_.push_back(entry);
    }
    const Expr index = entry_index(static_cast<int>(table), values_[curve.byte].name, type);
    return lookups_[number] = values_.number_of(
               values_.whole(ir::Load::make(type, kTables, index, {}, {}, ir::const_true(), {})));
}

ir::Stmt ByteTables::fill(int table, const Expr &index, const Expr &entry) {
    return ir::Store::make(kTables, entry, entry_index(table, index, entry.type()), {},
                           ir::const_true(), {});
}

ir::Stmt ByteTables::allocated(const ir::Stmt &body) const {
    return entries_.empty()
               ? body
               : ir::Allocate::make(kTables, Halide::UInt(32), Halide::MemoryType::GPUShared,
                                    {static_cast<int>(entries_.size()) * kEntries},
                                    ir::const_true(),
                                    ir::Block::make(body, ir::Free::make(kTables)));
}

} // namespace sylvite::gpu::vectors
