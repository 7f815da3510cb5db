//! The body of a `main`.

use std::io::ErrorKind;
use std::process::ExitCode;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};

/// Runs `program` on a new runtime. A failure is a line on standard error and a non-zero exit.
pub fn run(program: impl Future<Output = anyhow::Result<()>>) -> ExitCode {
    let result = runtime().map_err(anyhow::Error::from).and_then(|runtime| {
        let result = runtime.block_on(program);
        // A thread may still be waiting for SQLite's lock, on work that nobody waits for.
        runtime.shutdown_timeout(Duration::from_secs(1));
        result
    });
    match result {
        Err(error) if !is_closed_pipe(&error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// One core has no use for work stealing, which costs a little on each request.
fn runtime() -> std::io::Result<Runtime> {
    match std::thread::available_parallelism().map(usize::from) {
        Ok(1) => Builder::new_current_thread().enable_all().build(),
        _ => Runtime::new(),
    }
}

/// Whoever was reading the output, such as `head`, has had enough.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
