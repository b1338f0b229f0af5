#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

namespace sylvite::test {

// Whether `check` holds in a forked child, within a minute.
template <typename Check>
bool holds_in_child(const Check &check) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        std::_Exit(check() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
}

} // namespace sylvite::test
