// A Sequence is straight-line code: the values behind some results, in an order that computes each
// just before it is first needed.
#pragma once

#include "schedules/gpu/vectors/byte_tables.h"

namespace sylvite::gpu::vectors {

class Sequence {
public:
    // A value that has an entry in `successors` is not computed. It is carried in a register from
    // the last time round a loop, and its successor is computed for the next.
    Sequence(Values &values, ByteTables *tables, std::vector<Expr> results,
             const std::map<int, Expr> &successors = {});

    // Returns how a statement within `around` refers to a result or a successor.
    [[nodiscard]] Expr spelt(const Expr &simple) const;
    [[nodiscard]] ir::Stmt around(ir::Stmt body) const;

    [[nodiscard]] int instructions() const;
    // Estimates the most words of data that it holds at once.
    [[nodiscard]] int registers() const;
    [[nodiscard]] bool uses(Type type) const;

    [[nodiscard]] static std::string register_of(int number);

    std::map<int, Expr> carried; // This has the successor of each value that is carried.
    std::set<int> uniforms;      // These are the same in every thread, and are left to the host.

private:
    void add(int number, const std::map<int, Expr> &successors, std::vector<Expr> &results);
    [[nodiscard]] int resolved(int number) const;
    [[nodiscard]] bool has_name(int number) const;
    [[nodiscard]] Expr definition_of(int number) const;
    [[nodiscard]] Expr spelling_of(int number) const;

    Values &values_;
    ByteTables *tables_;
    std::vector<int> order_;
    std::map<int, int> uses_;
};

// Binds `uniforms`, and all that they are made of, around `body`.
ir::Stmt with_uniforms(const Values &values, std::set<int> uniforms, ir::Stmt body);

inline const std::string &name_of(const Expr &variable) {
    return variable.as<ir::Variable>()->name;
}

} // namespace sylvite::gpu::vectors
