#include "schedules/stages/instructions.h"

#include "schedules/rewriting/definitions.h"

namespace sylvite::stages {
namespace {

using rewriting::as_func_call;
using rewriting::children_of;
using rewriting::Expr;

// Finds the nodes that become vector instructions.
class VectorNodes {
public:
    struct Node {
        Expr value;
        double gathering; // This counts instructions for each element, or is 0 for a vector's work.
    };
    std::vector<Node> found;

    VectorNodes(const std::vector<Expr> &values, const Halide::Var &axis) : axis_(axis) {
        rewriting::for_nodes(values, [&](const Expr &value) {
            const Variation variation = variation_of(value);
            if (variation != Variation::data) {
                return false;
            }
            const auto *call = value.as<ir::Call>();
            const bool reads = call != nullptr && (call->call_type == ir::Call::Halide ||
                                                   call->call_type == ir::Call::Image);
            found.push_back({value, reads ? gathering_of(*call) : 0});
            return true;
        });
    }

private:
    enum class Variation : uint8_t {
        none,
        index, // It is integer arithmetic on the position, which addresses and loop bounds absorb.
        data,
    };

    // Lanes lie apart where data places them, where they run down a column, or where flat rows are
    // read pixel by pixel in another order. Each lane of a column is in another line of the cache.
    double gathering_of(const ir::Call &read) {
        constexpr double kGather = 4;
        constexpr double kColumn = 7;
        const auto is_scrambled = [&](const Expr &node) {
            const auto *rest = node.as<ir::Mod>();
            return rest != nullptr && !ir::is_const(rest->b, 2) &&
                   variation_of(node) != Variation::none;
        };
        if (std::ranges::any_of(
                read.args, [&](const Expr &at) { return variation_of(at) == Variation::data; })) {
            return kGather;
        }
        return read.args.size() != 4                             ? 0
               : variation_of(read.args[1]) != Variation::none   ? kColumn
               : rewriting::has_node(read.args[0], is_scrambled) ? kGather
                                                                 : 0;
    }

    Variation variation_of(const Expr &value) {
        if (!variations_.contains(value)) {
            Variation most =
                rewriting::is_variable(value, axis_) ? Variation::index : Variation::none;
            for (const Expr &operand : children_of(value)) {
                most = std::max(most, variation_of(operand));
            }
            const bool is_index = (value.type() == Halide::Int(32) || value.type().is_bool()) &&
                                  as_func_call(value) == nullptr;
            variations_[value] = most == Variation::index && !is_index ? Variation::data : most;
        }
        return variations_[value];
    }

    const Halide::Var &axis_;
    rewriting::ByNode<Variation> variations_;
};

// Returns the count for one register of the node's operands or of its result, whichever is wider.
double weight_of(const Expr &value) {
    using ir::Call;
    constexpr double kDivision = 10;
    const auto *call = value.as<Call>();
    if (value.as<ir::Reinterpret>() != nullptr ||
        Call::as_intrinsic(value, {Call::likely, Call::mux, Call::unsafe_promise_clamped,
                                   Call::promise_clamped, Call::if_then_else}) != nullptr) {
        return 0;
    }
    if (const auto *converted = value.as<ir::Cast>()) {
        return converted->type.is_float() && converted->value.type().bits() < 32 ? 2.5 : 1;
    }
    if (const auto *division = value.as<ir::Div>()) {
        return ir::is_const(division->b) ? (value.type().is_float() ? 1 : 2) : kDivision;
    }
    if (call == nullptr) {
        return 1;
    }
    if (call->is_intrinsic(Call::strict_mul) && ir::is_const_one(call->args[1])) {
        return 0;
    }
    static const std::map<std::string, double> known{{"strict_div", kDivision}, {"sqrt_f32", 14},
                                                     {"sqrt_f64", 24},          {"exp_f64", 240},
                                                     {"log_f64", 240},          {"pow_f64", 600}};
    const auto found = known.find(call->name);
    return found != known.end() ? found->second : 1;
}

int bytes_in(const Expr &value) {
    int bytes = value.type().bytes();
    if (as_func_call(value) == nullptr) {
        for (const Expr &operand : children_of(value)) {
            // An index that picks between values is no wider than they are.
            if (operand.type() != Halide::Int(32) || value.as<ir::Cast>() != nullptr) {
                bytes = std::max(bytes, operand.type().bytes());
            }
        }
    }
    return bytes;
}

} // namespace

double instructions_in(const std::vector<Expr> &values, const Halide::Var &axis,
                       const Halide::Target &target) {
    const double register_bytes = counted_register_bytes(target);
    double count = 0;
    for (const auto &[value, gathering] : VectorNodes(values, axis).found) {
        count += gathering > 0 ? gathering : weight_of(value) * bytes_in(value) / register_bytes;
    }
    return count;
}

Steps steps_in(const std::vector<Expr> &values, const Halide::Var &axis) {
    rewriting::ByNode<int> depths;
    int count = 0;
    for (const VectorNodes::Node &node : VectorNodes(values, axis).found) {
        depths[node.value] = -1;
    }
    const std::function<int(const Expr &)> depth_of = [&](const Expr &value) {
        if (!depths.contains(value)) {
            return 0;
        }
        if (depths[value] < 0) {
            int deepest = 0;
            for (const Expr &operand : children_of(value)) {
                deepest = std::max(deepest, depth_of(operand));
            }
            const int step = weight_of(value) > 0 ? 1 : 0;
            count += step;
            depths[value] = deepest + step;
        }
        return depths[value];
    };
    int depth = 0;
    for (const Expr &value : values) {
        depth = std::max(depth, depth_of(value));
    }
    return {count, depth};
}

Halide::Type widest_in(const std::vector<Expr> &values, const Halide::Var &axis) {
    Halide::Type widest = Halide::UInt(8);
    for (const VectorNodes::Node &node : VectorNodes(values, axis).found) {
        widest = node.value.type().bits() > widest.bits() ? node.value.type() : widest;
    }
    return widest;
}

} // namespace sylvite::stages
