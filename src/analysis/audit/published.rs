//! The closed forms of the thesis, clause for clause and in its order. The clause numbers are ours.
//!
//! `read.erratum(printed, corrected)` marks a misprint. `p` is the thesis's 2^m, and `^` is xor. Three readings are
//! ours: "n = x/y" is taken as "x or y", clause 1 of B_B_tB and B_R_tB gains brackets, and erratum E4 is always
//! applied, since the clause cannot be evaluated without it.

use super::clauses::Claim::Nonzero;
use super::clauses::{Claim, Clauses, Reading, between, even, form, is_zero, odd, some_power};

/// The thesis's statement about one family.
pub(super) struct Form {
    pub family: &'static str,
    pub clause_count: usize,
    /// The largest i that it speaks of, for each n. The other cases are mirror images.
    pub max_i: fn(i32) -> i32,
    pub clauses: Clauses,
}

#[rustfmt::skip]
pub(super) const FORMS: [Form; 11] = [
    Form { family: "T",      clause_count: 6,  max_i: |n| (n - 3) / 2, clauses: T },
    Form { family: "B",      clause_count: 5,  max_i: |n| n - 3,       clauses: B },
    Form { family: "tB",     clause_count: 14, max_i: |n| (n - 2) / 2, clauses: tB },
    Form { family: "B_B",    clause_count: 2,  max_i: |n| (n - 1) / 2, clauses: B_B },
    Form { family: "B_R",    clause_count: 2,  max_i: |n| (n - 1) / 2, clauses: B_R },
    Form { family: "B_tB",   clause_count: 19, max_i: |n| n - 2,       clauses: B_tB },
    Form { family: "B_tR",   clause_count: 18, max_i: |n| n - 2,       clauses: B_tR },
    Form { family: "B_B_tR", clause_count: 4,  max_i: |n| n / 2,       clauses: B_B_tR },
    Form { family: "B_R_tR", clause_count: 4,  max_i: |n| n / 2,       clauses: B_R_tR },
    Form { family: "B_B_tB", clause_count: 5,  max_i: |n| n / 2,       clauses: B_B_tB },
    Form { family: "B_R_tB", clause_count: 4,  max_i: |n| n / 2,       clauses: B_R_tB },
];

form! { B_B_tR(n, i, _) {
    1: (n-2)^1, if i == 1;
    2: 3,       if n == 6 && i == 3;
    3: 2,       if n != 2 && n != 6 && 2*i == n;
    else 4: 0;
}}

form! { B_R_tR(n, i, _) {
    1: (n-2)^1, if i == 1;
    2: 2,       if n == 7 && i == 3;
    3: 3,       if n != 3 && n != 7 && n%4 == 3 && 2*i == n-1;
    else 4: 1;
}}

form! { B_B_tB(n, i, _) {
    1: n-3, if i == 2 && (n%2 == 1 || n%4 == 2);
    2: n-1, if i == 2 && n%4 == 0;
    3: 3,   if n == 8 && i == 4;
    4: 2,   if n != 8 && 2*i == n;
    else 5: 0;
}}

form! { B_R_tB(n, i, _) {
    1: n-3, if i == 2 && (n%2 == 1 || n%4 == 0);
    2: n-1, if i == 2 && n%4 == 2;
    3: 3,   if n%4 == 3 && 2*i == n-1;
    else 4: 1;
}}

form! { B_B(n, _, _) {
    1: 3, if n == 3;
    else 2: 1;
}}

form! { B_R(n, _, _) {
    1: 2, if n == 4;
    else 2: 0;
}}

form! { B_tB(n, i, read) {
     1: n,       if i == 1 && odd(n);
     2: n-3,     if i == 1 && even(n);
     3: 0,       if i == 2 && odd(n);
     4: 1,       if i == read.erratum(1, 2) && even(n); // E1
     5: 7,       if i == 5 && n == 10;
     6: 8,       if i == 5 && n == 11;
     7: 7,       if i == 7 && n == 12;
     8: 8,       if i == 7 && n == 13;
     9: n-i+1,   if some_power(2, n, |p| i == p-1 && n == 3*p/2) && (i, n) != (7, 12);
    10: n-i+1,   if some_power(2, n, |p| i == p-1 && n >= 3*p/2+1 && n%p == p/2+1) && (i, n) != (7, 13);
    11: n-i-1,   if i >= 3 && odd(i) && between(i+2, n, 2*i-1) && (i, n) != (7, 12) && (i, n) != (7, 13);
    12: n-i-1,   if i >= 3 && odd(i) && n == 2*i+2;
    13: n-i-1,   if i >= 3 && odd(i) && n >= 2*i+3 && odd(n);
    14: n-i+1,   if i >= 3 && odd(i) && (n == 2*i || n == 2*i+1) && i != 3 && i != 5;
    15: n-2*i-1, if i >= 3 && odd(i) && n >= 2*i+4 && even(n);
    16: n-i-3,   if i == 4 && n >= 8 && even(n);
    17: n-i-1,   if i >= 4 && even(i) && between(i+2, n, 2*i-1);
    18: n-i-1,   if i >= 6 && even(i) && n >= 2*i && even(n);
    19: n-2*i-1, if i >= 4 && even(i) && n >= 2*i+1 && odd(n); // E4: the print omits this last n
}}

form! { B_tR(n, i, read) {
     1: 0,         if i == 1 && odd(n);
     2: 1,         if i == 1 && even(n);
     3: n-5,       if i == 2 && odd(n);
     4: n-2,       if i == read.erratum(1, 2) && even(n); // E2
     5: n-2*i-1,   if i == 3 && n >= 7 && odd(n);
     6: 6,         if i == 6 && n == 11;
     7: 9,         if i == 6 && n == 12;
     8: 6,         if i == 4 && (n == 7 || n == 8);
     9: 6,         if i == 8 && n == 13;
    10: n-i+2,     if some_power(4, n, |p| i == p && n == 3*p/2+1);
    11: (n-i-1)^1, if i >= 3 && odd(i) && between(i+2, n, 2*i+1) && (i, n) != (3, 7);
    12: n-2*i-1,   if i >= 3 && odd(i) && n >= 2*i+2 && even(n);
    13: n-i-2,     if i >= 3 && odd(i) && n >= 2*i+3 && odd(n);
    14: (n-i-1)^1, if i >= 4 && even(i) && between(i+2, n, 2*i-2) && (i, n) != (8, 13);
    15: n-i,       if i >= 4 && even(i) && (n == 2*i || n == 2*i+1) && (i, n) != (4, 8) && (i, n) != (6, 12);
    16: n-i+2,     if i >= 4 && even(i) && n == 2*i-1 && (i, n) != (4, 7) && (i, n) != (6, 11);
    17: n-i-2,     if i >= 4 && even(i) && n >= 2*i+2 && even(n);
    18: n-2*i-1,   if i >= 4 && even(i) && n >= 2*i+3 && odd(n);
}}

form! { B(n, i, _) {
    1: n-2, if i == 1 && even(n);
    2: n-5, if i == 1 && odd(n);
    3: 7,   if n == 8 && i == 4;
    4: 6,   if n == 9 && i == 5;
    else 5: n-2;
}}

form! { tB(n, i, _) {
     1: Nonzero, if even(n);
     2: Nonzero, if n >= 3*i+4 && (n != 2*i+9 || n != i+13) && (n != 2*i+9 || n != i+14);
     3: Nonzero, if some_power(2, n, |p| i == p/2 && n == 4*i+3);
     4: Nonzero, if some_power(4, n, |p| i == p/2 && n == 4*i+5);
     5: Nonzero, if some_power(2, n, |p| n == 2*i+p+3 && i >= p/2+1 && i%p == p/2+1);
     6: Nonzero, if even(i) && n == 2*i+3;
     7: Nonzero, if even(i) && i >= 4 && (n == 3*i+1 || n == 3*i+3);
     8: Nonzero, if even(i) && i >= 6 && n == 3*i+5;
     9: Nonzero, if even(i) && n >= 3*i+6;
    10: Nonzero, if odd(i) && i >= 5 && n == 2*i+3;
    11: Nonzero, if odd(i) && n == 2*i+5;
    12: Nonzero, if odd(i) && between(2*i+5, n, 3*i);
    13: Nonzero, if odd(i) && n >= 3*i+4;
    else 14: 0;
}}

// For clause 5 the thesis states tB again, with n shifted by one and no other change.
form! { T(n, i, read) {
    1: Nonzero, if odd(i) && (n == 2*i+4 || n == 2*i+5);
    2: Nonzero, if i == 2 && n == 16;
    3: Nonzero, if n >= 2*i+7 && read.erratum(even(n), odd(n)) // E3
                   && (n != 15 || n != 2*i+11) && (n != 17 || n != 2*i+13);
    4: Nonzero, if n == 2*i+3;
    5: Nonzero, if is_zero(tB, n-1, i);
    else 6: 0;
}}
