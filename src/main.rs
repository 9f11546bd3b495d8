use std::process::ExitCode;

/// A short run spends much of its time on page faults, which this allocator makes far fewer of.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    #[cfg(unix)]
    report_truncated_files();
    symaudit::run_command_line()
}

/// Reading a mapped file that a running build has just cut short raises SIGBUS.
#[cfg(unix)]
fn report_truncated_files() {
    extern "C" fn handler(_: libc::c_int) {
        const MESSAGE: &str = "symaudit: a file was cut short while it was being read; \
            run again once the build has finished\n";
        // SAFETY: both calls are async-signal-safe, and the pointer is to a constant.
        unsafe {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(2);
        }
    }
    // SAFETY: the handler has the signature that `signal` expects, and never returns.
    unsafe { libc::signal(libc::SIGBUS, handler as *const () as libc::sighandler_t) };
}
