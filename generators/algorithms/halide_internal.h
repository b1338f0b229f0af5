// Every name that Sylvite takes from Halide::Internal, which may change with any release of Halide.
// Other files reach them as ir::NAME, so this is the list to check before an upgrade.
#pragma once

#include <Halide.h>

namespace sylvite::ir {

// NOLINTBEGIN(misc-unused-using-decls): other files use them.

// Expressions that Halide's operators cannot spell: strict arithmetic, masked loads, branches and
// constants of a type that is known only when generating.
using Halide::Internal::Call;
using Halide::Internal::const_false;
using Halide::Internal::const_true;
using Halide::Internal::make_bool;
using Halide::Internal::make_const;
using Halide::Internal::make_one;
using Halide::Internal::make_zero;
using Halide::Internal::promise_clamped;
using Halide::Internal::Reinterpret;
using Halide::Internal::substitute;

// Questions about expressions, which let a kernel take a simpler form where arguments are literals.
using Halide::Internal::as_const_float;
using Halide::Internal::as_const_int;
using Halide::Internal::bounds_of_expr_in_scope;
using Halide::Internal::can_prove;
using Halide::Internal::equal;
using Halide::Internal::expr_uses_var;
using Halide::Internal::Interval;
using Halide::Internal::is_const;
using Halide::Internal::is_const_one;
using Halide::Internal::is_const_zero;
using Halide::Internal::Scope;
using Halide::Internal::simplify;

// The definitions behind a Func, which schedules/stages walks to find and place the stages.
using Halide::Internal::Definition;
using Halide::Internal::DimType;
using Halide::Internal::Div;
using Halide::Internal::find_transitive_calls;
using Halide::Internal::FloatImm;
using Halide::Internal::Function;
using Halide::Internal::IRGraphVisitor;
using Halide::Internal::IRNode;
using Halide::Internal::Let;
using Halide::Internal::Mod;
using Halide::Internal::ReductionVariable;
using Halide::Internal::substitute_in_all_lets;
using Halide::Internal::Variable;
using Halide::Internal::VectorReduce;

// The same definitions as graphs of nodes, which schedules/rewriting matches and replaces.
using Halide::Internal::Add;
using Halide::Internal::as_const_uint;
using Halide::Internal::Cast;
using Halide::Internal::common_subexpression_elimination;
using Halide::Internal::EQ;
using Halide::Internal::expr_match;
using Halide::Internal::find_constant_bounds;
using Halide::Internal::graph_equal;
using Halide::Internal::graph_substitute;
using Halide::Internal::IRGraphDeepCompare;
using Halide::Internal::IRGraphMutator;
using Halide::Internal::Max;
using Halide::Internal::Min;
using Halide::Internal::Select;
using Halide::Internal::Sub;

// Lowered statements, for the passes in schedules/lowering and for a pipeline's entry points.
using Halide::Internal::Allocate;
using Halide::Internal::AssertStmt;
using Halide::Internal::Atomic;
using Halide::Internal::Block;
using Halide::Internal::Broadcast;
using Halide::Internal::Evaluate;
using Halide::Internal::extract_lane;
using Halide::Internal::For;
using Halide::Internal::ForType;
using Halide::Internal::gpu_block_name;
using Halide::Internal::IfThenElse;
using Halide::Internal::IRMutator;
using Halide::Internal::IRNodeType;
using Halide::Internal::LetStmt;
using Halide::Internal::Load;
using Halide::Internal::LoweredArgument;
using Halide::Internal::Mul;
using Halide::Internal::Ramp;
using Halide::Internal::ScopedBinding;
using Halide::Internal::ScopedValue;
using Halide::Internal::Shuffle;
using Halide::Internal::Stmt;
using Halide::Internal::Store;
using Halide::Internal::unique_name;

// The rest of what schedules/gpu/vectors needs to write a thread's statements.
using Halide::Internal::And;
using Halide::Internal::constant_integer_bounds;
using Halide::Internal::Free;
using Halide::Internal::GE;
using Halide::Internal::gpu_thread_name;
using Halide::Internal::GT;
using Halide::Internal::IRDeepCompare;
using Halide::Internal::IRVisitor;
using Halide::Internal::LE;
using Halide::Internal::LT;
using Halide::Internal::ModulusRemainder;
using Halide::Internal::NE;
using Halide::Internal::Not;
using Halide::Internal::Or;
using Halide::Internal::unpack_buffers;

// Utilities.
using Halide::Internal::read_entire_file;
using Halide::Internal::split_string;
using Halide::Internal::write_entire_file;

// NOLINTEND(misc-unused-using-decls)

} // namespace sylvite::ir
