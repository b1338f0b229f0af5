#pragma once

#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

// Makes one vector of the `count` places along `lane`, inside the loops of each of `func`'s
// updates.
inline void in_one_vector(Func func, const Var &lane, int count) {
    func.bound(lane, 0, count);
    for (int i = 0; i < func.num_update_definitions(); ++i) {
        std::vector<VarOrRVar> loops{lane};
        std::ranges::copy(func.rvars(i), std::back_inserter(loops));
        func.update(i).reorder(loops);
    }
    for (Stage stage : definitions_of(func)) {
        stage.never_partition_all().vectorize(lane);
    }
}

} // namespace sylvite::cpu
