// Whole numbers that a call's kernels need, worked out from its arguments and its inputs' sizes.
// The conditions of an operator's implementations name them too.
#pragma once

#include "runtime/base/size.h"

#include <algorithm>
#include <initializer_list>
#include <memory>

namespace sylvite {

struct DerivedParameter {
    std::string_view name;
    Size value;
};

// An operator must list the same names in the same order for every call, even one that its rule
// refuses, because the prebuilt table finds them by position. The list takes no heap memory.
class DerivedParameters {
public:
    DerivedParameters() {} // NOLINT(modernize-use-equals-default): the room stays uninitialised.
    DerivedParameters(std::initializer_list<DerivedParameter> entries) { append(entries); }
    DerivedParameters(const DerivedParameters &other) { *this = other; }
    DerivedParameters &operator=(const DerivedParameters &other) {
        if (this != &other) {
            count_ = other.count_;
            std::uninitialized_copy(other.begin(), other.end(), entries_);
        }
        return *this;
    }

    void add(std::string_view name, Size value) {
        require_room_for(1);
        std::construct_at(entries_ + count_++, DerivedParameter{name, value});
    }

    void append(std::initializer_list<DerivedParameter> entries) {
        require_room_for(entries.size());
        std::uninitialized_copy(entries.begin(), entries.end(), entries_ + count_);
        count_ += entries.size();
    }

    [[nodiscard]] const DerivedParameter *begin() const { return entries_; }
    [[nodiscard]] const DerivedParameter *end() const { return entries_ + count_; }
    [[nodiscard]] const DerivedParameter &operator[](size_t slot) const { return entries_[slot]; }

    // Null when there is none of that name.
    [[nodiscard]] const DerivedParameter *find(std::string_view name) const {
        const DerivedParameter *found = std::ranges::find(*this, name, &DerivedParameter::name);
        return found != end() ? found : nullptr;
    }

    // Replaces the value of one that is there.
    void set(std::string_view name, Size value) { entries_[find(name) - begin()].value = value; }

private:
    static constexpr size_t kCapacity = 32;

    void require_room_for(size_t more) const {
        if (count_ + more > kCapacity) {
            throw std::logic_error("an operator has too many derived parameters");
        }
    }

    size_t count_ = 0;
    union {
        DerivedParameter entries_[kCapacity];
    };
};

} // namespace sylvite
