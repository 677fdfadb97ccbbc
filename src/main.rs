use std::process::ExitCode;

/// This also replaces `malloc`, in which the C++ compilers spend much of their time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    fofxd::cli::main()
}
