#include "schedules/gpu/vectors/sequence.h"

#include <ranges>

namespace sylvite::gpu::vectors {

Sequence::Sequence(Values &values, ByteTables *tables, std::vector<Expr> results,
                   const std::map<int, Expr> &successors)
    : values_(values), tables_(tables) {
    // Each carried value adds its successor to the results.
    for (size_t i = 0; i < results.size(); ++i) {
        if (const int number = values_.number_of(results[i]); number >= 0) {
            add(number, successors, results);
        }
    }
    // Loads go first, so that they are all in flight before any is waited for.
    std::ranges::stable_partition(order_, [&](int number) {
        return carried.contains(number) ||
               std::ranges::none_of(values_[number].operands, [&](int operand) {
                   return (values_[operand].varies & kWithData) != 0;
               });
    });
}

int Sequence::resolved(int number) const {
    return tables_ != nullptr && !carried.contains(number) ? tables_->shortened(number) : number;
}

void Sequence::add(int number, const std::map<int, Expr> &successors, std::vector<Expr> &results) {
    const auto next = successors.find(number);
    if (next != successors.end() && carried.insert(*next).second) {
        results.push_back(next->second);
    }
    number = resolved(number);
    if (values_[number].varies == 0) {
        uniforms.insert(number);
    } else if (values_[number].definition.defined() && uses_[number]++ == 0) {
        for (size_t i = 0; next == successors.end() && i < values_[number].operands.size(); ++i) {
            add(values_[number].operands[i], successors, results);
        }
        order_.push_back(number);
    }
}

// What is used once is written where it is used, which spares Halide a long chain of names.
bool Sequence::has_name(int number) const {
    const auto uses = uses_.find(number);
    return uses == uses_.end() || uses->second > 1 || carried.contains(number) ||
           values_[number].definition.as<ir::Load>() != nullptr;
}

std::string Sequence::register_of(int number) {
    return "carried_" + std::to_string(number);
}

Expr Sequence::definition_of(int number) const {
    return carried.contains(number)
               ? ir::Load::make(values_[number].name.type(), register_of(number), 0, {}, {},
                                ir::const_true(), {})
               : values_.rewritten(number, [&](int operand) { return spelling_of(operand); });
}

Expr Sequence::spelling_of(int number) const {
    number = resolved(number);
    return has_name(number) ? values_[number].name : definition_of(number);
}

Expr Sequence::spelt(const Expr &simple) const {
    const int number = values_.number_of(simple);
    return number >= 0 ? spelling_of(number) : simple;
}

ir::Stmt Sequence::around(ir::Stmt body) const {
    for (const int number : std::views::reverse(order_)) {
        if (has_name(number)) {
            body = ir::LetStmt::make(name_of(values_[number].name), definition_of(number), body);
        }
    }
    return body;
}

// A carried value costs a move. What does not change with the row is lifted out of the loop.
int Sequence::instructions() const {
    int total = 0;
    for (const int number : order_) {
        const bool is_in_loop = (values_[number].varies & kWithRow) != 0;
        total += carried.contains(number) ? 1 : is_in_loop ? values_[number].cost : 0;
    }
    return total;
}

int Sequence::registers() const {
    const auto words = [&](int number) {
        const Type type = values_[number].name.type();
        const bool counts = (values_[number].varies & kWithData) != 0 && !type.is_bool();
        return counts ? type.lanes() * ((type.bytes() + 3) / 4) : 0;
    };
    std::map<int, int> left = uses_;
    int held = 0;
    int most = 0;
    for (const int number : order_) {
        most = std::max(most, held += words(number));
        for (size_t i = 0; !carried.contains(number) && i < values_[number].operands.size(); ++i) {
            const int operand = resolved(values_[number].operands[i]);
            held -= --left[operand] == 0 ? words(operand) : 0;
        }
    }
    return most;
}

bool Sequence::uses(Type type) const {
    return std::ranges::any_of(order_,
                               [&](int number) { return values_[number].name.type() == type; });
}

ir::Stmt with_uniforms(const Values &values, std::set<int> uniforms, ir::Stmt body) {
    // A value's operands have lower numbers than it has.
    while (!uniforms.empty()) {
        const Value &value = values[uniforms.extract(*uniforms.rbegin()).value()];
        uniforms.insert(value.operands.begin(), value.operands.end());
        body = ir::LetStmt::make(name_of(value.name), value.definition, body);
    }
    return body;
}

} // namespace sylvite::gpu::vectors
