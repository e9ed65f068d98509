//! Two forms that go beyond the thesis. They were fitted to computed values and are **not proved**.
//!
//! The first clause that applies wins.

use super::clauses::Claim::Nonzero;
use super::clauses::{Claim, Reading, between, even, form, odd, some_power};
use super::published::Form;

/// The exact value of T, and the zeros of tB.
pub(super) const CONJECTURES: [Form; 2] = [
    Form { family: "T", clause_count: 13, max_i: |n| (n - 3) / 2, clauses: T },
    Form { family: "tB", clause_count: 4, max_i: |n| (n - 2) / 2, clauses: tB },
];

form! { T(n, i, _) {
     1: 0,                                  if matches!((n, i), (12, 3) | (15, 2) | (17, 2));
     2: 1,                                  if matches!((n, i), (10, 2) | (16, 2) | (18, 4));
     3: 2,                                  if matches!((n, i), (11, 4) | (19, 5));

     4: 1,                                  if odd(i) && (odd(n) || n == 2*i+4);
     5: if i%4 == 1 { 1 } else { 2 },       if odd(i) && n == 3*i+3;
     6: 0,                                  if odd(i);

     7: if (n-2*i)%4 == 2 { 1 } else { 2 }, if even(n) && between(2*i+6, n, 3*i);
     8: 0,                                  if even(n);

     9: 3,                                  if n == 2*i+3;
    10: 0,                                  if n == 2*i+5;
    11: if n%8 <= 3 { 2 } else { 3 },       if n <= 3*i+5 && n != 3*i+3;
    12: 2,                                  if some_power(1, n, |p| i == p) && n == 4*i+3;
    else 13: 1;
}}

form! { tB(n, i, _) {
    1: 0, if matches!((n, i), (9, 2) | (9, 3) | (17, 4));
    2: 0, if odd(n) && odd(i) && i != 3 && n == 3*i+2;
    3: 0, if odd(n) && even(i) && between(2*i+5, n, 3*i-1);
    else 4: Nonzero;
}}
