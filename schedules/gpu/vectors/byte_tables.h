// A costly function of one byte becomes a lookup. Each block fills the tables in its shared memory
// first, which takes a thread about as long as one element would.
#pragma once

#include "schedules/gpu/vectors/values.h"

namespace sylvite::gpu::vectors {

class ByteTables {
public:
    static constexpr int kEntries = 256;

    explicit ByteTables(Values &values)
        : values_(values), index_(values.counter(kWithThread | kWithData, kEntries)) {}

    // Returns the number of a lookup that equals the value `number`, or else that number.
    int shortened(int number);

    // This counter is the byte for which `entries` has each table's entry.
    [[nodiscard]] const Expr &index() const { return index_; }
    [[nodiscard]] const std::vector<Expr> &entries() const { return entries_; }

    // Returns the store of an entry, which is spelt as `entry`, and of its index.
    [[nodiscard]] static ir::Stmt fill(int table, const Expr &index, const Expr &entry);
    // Gives `body` the shared memory for the tables.
    [[nodiscard]] ir::Stmt allocated(const ir::Stmt &body) const;

private:
    struct Curve {
        static constexpr int kNone = -1, kMany = -2;
        int byte = kNone; // This is the one byte that the value changes with.
        int cost = 0;
    };

    Curve curve_of(int number);
    Expr at_index(int number, int byte, std::map<int, Expr> &done);

    Values &values_;
    Expr index_;
    std::vector<Expr> entries_;
    std::map<int, Curve> curves_;
    std::map<int, int> lookups_;
};

} // namespace sylvite::gpu::vectors
