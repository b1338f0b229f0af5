/* Sylvite's C API. For each operator OP:
 *
 *   void sylvite_OP_args_init(sylvite_OP_args *args);
 *   int sylvite_OP_shape(input..., const sylvite_OP_args *args, sylvite_shape *output...);
 *   int sylvite_OP(context, input..., const sylvite_OP_args *args, DLTensor *output...);
 *
 * Start from args_init, which sets the defaults; null args also mean the defaults. The shape query
 * reads no tensor data. The caller allocates the outputs, which may not overlap the inputs or each
 * other. Tensors may have any strides and alignment; null strides mean C order. */
#ifndef SYLVITE_SYLVITE_H
#define SYLVITE_SYLVITE_H

#include "sylvite/core.h"
#include "sylvite/operators.h"

#endif
