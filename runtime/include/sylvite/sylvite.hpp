// Sylvite's header-only C++17 layer. For each operator there are three functions, which throw
// sylvite::Error where the C call returns a status:
//
//   Tensor op(input..., const OpArgs & = {}, sylvite_context * = nullptr);
//   void op_into(input..., const OpArgs &, output..., sylvite_context * = nullptr);
//   sylvite_shape op_shape(input..., const OpArgs & = {});
#pragma once

#include "sylvite/context.hpp"
#include "sylvite/operators.hpp"
#include "sylvite/tensor.hpp"
