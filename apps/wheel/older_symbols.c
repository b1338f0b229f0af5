// glibc 2.35 and GCC 12's libstdc++ each gave a new version to one function that Sylvite calls. The
// linker sends those calls here, so that the wheel also runs with glibc 2.34 and GCC 11's
// libstdc++, as in RHEL 9.
#include <complex.h>

double older_hypot(double x, double y) __asm__("__wrap_hypot");

// glibc computes both with the same code.
double older_hypot(double x, double y) {
    return cabs(__builtin_complex(x, y));
}

// This is std::condition_variable::wait. Its newer version only adds that a thread may be cancelled
// while it waits.
#define WAIT "_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE"
void first_wait(void *condition, void *lock);
__asm__(".symver first_wait, " WAIT "@GLIBCXX_3.4.11");

void older_wait(void *condition, void *lock) __asm__("__wrap_" WAIT);

void older_wait(void *condition, void *lock) {
    first_wait(condition, lock);
}
