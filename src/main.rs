#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // In milliseconds. Kept ten times as long, as by default, freed memory adds a third to a crawl's peak.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 100);
    houseguest::cli::main()
}
