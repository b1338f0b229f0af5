#include "generators/emit/pipeline/entry_points.h"

#include "generators/algorithms/halide_internal.h"
#include "generators/emit/signature.h"

#include <ranges>

namespace sylvite::aot {
namespace {

using Halide::Expr;
using Halide::Handle;
using Halide::Int;

class FunctionWriter {
public:
    Expr argument(Halide::Type type = Handle()) {
        const std::string name = message("argument_{}", arguments_.size());
        arguments_.emplace_back(name, Halide::Argument::InputScalar, type, 0,
                                Halide::ArgumentEstimates());
        return ir::Variable::make(type, name);
    }

    void add_to(Halide::Module &module, const std::string &name, const ir::Stmt &body) const {
        module.append(
            {name, arguments_, body, Halide::LinkageType::External, Halide::NameMangling::C});
    }

private:
    std::vector<ir::LoweredArgument> arguments_;
};

Expr address_of(const std::vector<Expr> &fields) {
    return ir::Call::make(Handle(), ir::Call::make_struct, fields, ir::Call::Intrinsic);
}

// A failed assertion returns its message, which here is the callee's status.
ir::Stmt return_result_of(const std::string &callee, const std::vector<Expr> &arguments) {
    const Expr status = ir::Variable::make(Int(32), "status");
    return ir::LetStmt::make("status", ir::Call::make(Int(32), callee, arguments, ir::Call::Extern),
                             ir::AssertStmt::make(status == 0, status));
}

void add_launcher(Halide::Module &module, const std::string &name,
                  const std::vector<Alternatives> &kernels) {
    FunctionWriter function;
    const Expr index = function.argument(Int(32));
    const Expr arguments = function.argument();
    std::vector<ir::Stmt> cases;
    for (int i = 0; i < std::ssize(kernels); ++i) {
        ir::Stmt body = return_result_of(kernels[i].back() + "_argv", {arguments});
        for (const std::string &earlier : kernels[i] | std::views::reverse | std::views::drop(1)) {
            body = ir::IfThenElse::make(
                ir::Call::make(Int(32), earlier + "_argv", {arguments}, ir::Call::Extern) != 0,
                body);
        }
        cases.push_back(ir::IfThenElse::make(index == i, body));
    }
    function.add_to(module, name, ir::Block::make(cases));
}

void add_call(Halide::Module &module, const PlannedFunction &planned, const Expr &launcher) {
    FunctionWriter function;
    const Expr context = function.argument();
    std::vector<Expr> arguments;
    for (const language::Port &port : planned.graph->ports) {
        arguments.push_back(port.kind == PlanValue::Kind::param
                                ? address_of({function.argument(
                                      halide_type((*planned.graph)[port.node].type.type))})
                                : function.argument());
    }
    function.add_to(module, planned.name,
                    return_result_of("sylvite_pipeline_run",
                                     {planned.plan, launcher, context, address_of(arguments)}));
}

void add_shape_query(Halide::Module &module, const PlannedFunction &planned) {
    FunctionWriter function;
    std::vector<Expr> arguments;
    for (const language::Port &port : planned.graph->ports) {
        if (port.is_size) {
            arguments.push_back(address_of({function.argument(Int(64))}));
        } else if (port.kind != PlanValue::Kind::param) {
            arguments.push_back(function.argument());
        }
    }
    function.add_to(
        module, planned.name + "_shape",
        return_result_of("sylvite_pipeline_shapes", {planned.plan, address_of(arguments)}));
}

} // namespace

Halide::Module entry_points(const std::vector<PlannedFunction> &functions,
                            const std::vector<Alternatives> &kernels,
                            const Halide::Target &target) {
    Halide::Module module(functions.front().name,
                          target.without_feature(Halide::Target::UserContext));
    const std::string launcher_name = "sylvite_launch_" + functions.front().name;
    add_launcher(module, launcher_name, kernels);
    const Expr launcher = ir::Variable::make(Handle(), "::" + launcher_name);
    for (const PlannedFunction &planned : functions) {
        add_call(module, planned, launcher);
        FunctionWriter entry;
        entry.add_to(
            module, entry_symbol(planned.name),
            return_result_of("sylvite_pipeline_entry", {planned.plan, launcher, entry.argument()}));
    }
    add_shape_query(module, functions.front());
    return module;
}

} // namespace sylvite::aot
