//! The body of a `main`.

use std::io::ErrorKind;
use std::process::ExitCode;
use std::time::Duration;

/// Runs `program` on a new runtime. A failure is a line on standard error and a non-zero exit.
pub fn run(program: impl Future<Output = anyhow::Result<()>>) -> ExitCode {
    let result = tokio::runtime::Runtime::new().map_err(anyhow::Error::from).and_then(|runtime| {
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

/// Whoever was reading the output, such as `head`, has had enough.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
