//! The `nimsieve` program.

/// It puts the planes, the rows and the history on huge pages, where the system allows.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    nimsieve::main()
}
