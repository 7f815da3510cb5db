//! Sets up the log.

use std::time::Instant;
use std::{env, io, panic};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::throttle::Throttle;

/// Prefixes of our own modules. Dependencies log only errors: their other lines quote requests.
const OWN_TARGETS: [&str; 3] = ["shorthop", "api_server", "redirect_server"];

/// The flags that shape the log.
#[derive(clap::Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct LogSettings {
    /// The least severe lines to log
    #[arg(long, env = "SHORTHOP_LOG_LEVEL", value_name = "LEVEL")]
    #[arg(default_value = "info", ignore_case = true)]
    log_level: Level,

    /// The form of each log line
    #[arg(long, env = "SHORTHOP_LOG_FORMAT", value_name = "FORMAT")]
    #[arg(default_value = "text", ignore_case = true)]
    log_format: Format,
}

impl LogSettings {
    /// Sends the process's log, panics included, to standard error. Only the first call counts.
    pub fn init(&self) {
        let level = LevelFilter::from(self.log_level);
        let targets = Targets::new()
            .with_default(level.min(LevelFilter::ERROR))
            .with_targets(OWN_TARGETS.map(|target| (target, level)));
        let lines = tracing_subscriber::fmt::layer()
            .with_writer(io::stderr)
            .with_ansi(false)
            .with_target(false)
            // Reporting a closed standard error on standard error would panic.
            .log_internal_errors(false);
        let lines = match self.log_format {
            Format::Text => lines.boxed(),
            Format::Json => lines.json().flatten_event(true).boxed(),
        };
        if tracing_subscriber::registry().with(lines).with(targets).try_init().is_ok() {
            log_panics();
        }
    }
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Level {
    Off,
    Error,
    #[value(alias = "warning")]
    Warn,
    Info,
    Debug,
    Trace,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl From<Level> for LevelFilter {
    fn from(level: Level) -> Self {
        match level {
            Level::Off => Self::OFF,
            Level::Error => Self::ERROR,
            Level::Warn => Self::WARN,
            Level::Info => Self::INFO,
            Level::Debug => Self::DEBUG,
            Level::Trace => Self::TRACE,
        }
    }
}

/// A formatted panic message can quote a visitor's input, so only a literal one is logged.
/// Whoever asks for backtraces is debugging, and keeps the standard report.
fn log_panics() {
    if env::var_os("RUST_BACKTRACE").is_some_and(|wanted| wanted != "0") {
        return;
    }
    let throttle = Throttle::new(10);
    panic::set_hook(Box::new(move |panic| {
        if let Some(suppressed) = throttle.admit(Instant::now()) {
            tracing::error!(
                at = panic.location().map(tracing::field::display),
                cause = panic.payload().downcast_ref::<&str>(),
                suppressed,
                "panic; set RUST_BACKTRACE=1 for the full report"
            );
        }
    }));
}
