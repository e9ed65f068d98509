//! The real program, run as its users run it.

mod bad_input;
mod census;
mod compatibility;
mod durability;
mod grundy;
mod octal;
mod ranks;
mod reading;
mod scratch;
mod trees;
