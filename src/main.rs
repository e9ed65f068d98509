//! The `nimsieve` program.

fn main() -> std::process::ExitCode {
    nimsieve::main()
}
