// Average pooling of planes, for other operators. Windows lie wholly inside.
#pragma once

#include "runtime/catalogue/pool.h"
#include "runtime/core/call.h"
#include "runtime/core/image_view.h"

namespace sylvite {

void average_planes(Call &call, const WindowAxis<int64_t> &columns, const WindowAxis<int64_t> &rows,
                    const ImageView &from, const ImageView &to);

// Its adjoint.
void spread_planes(Call &call, const WindowAxis<int64_t> &columns, const WindowAxis<int64_t> &rows,
                   const ImageView &from, const ImageView &to);

} // namespace sylvite
