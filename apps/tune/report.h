// What the tuner tells its user.
#pragma once

#include "generators/tuning/tuner.h"

namespace sylvite::tuning {

std::string trial_line(size_t number, const Trial &trial);
std::string summary(const Result &result);
// One page that needs no other file.
std::string html_report(const std::string &title, const Result &result);

} // namespace sylvite::tuning
