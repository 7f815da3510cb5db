//! The `shorthop` program: the whole service on one port, and the operator's commands.

mod commands;
mod doctor;
mod output;
mod serve;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use shorthop_node::{EnvFiles, Instance};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A URL shortener that one person can run as a public service
#[derive(Parser)]
#[command(name = "shorthop", version)]
struct Arguments {
    #[command(subcommand)]
    action: Action,
    #[command(flatten, next_help_heading = "Instance")]
    instance: Instance,
    #[command(flatten)]
    _env_files: EnvFiles,
}

#[derive(Subcommand)]
enum Action {
    /// Serve short links, the API, MCP and the website on one port
    Serve(Box<serve::Settings>),
    #[command(flatten)]
    Operate(Box<commands::Command>),
    /// Say what is wrong with an installation, given the settings of its server
    Doctor(Box<serve::Settings>),
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    let Arguments { action, instance, .. } = shorthop_node::parse();
    shorthop_node::run(async {
        match action {
            Action::Serve(settings) => serve::run(&instance, *settings).await,
            Action::Operate(command) => commands::run(&instance, *command).await,
            Action::Doctor(settings) => doctor::run(&instance, &settings).await,
            Action::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "shorthop", &mut script);
                output::line(String::from_utf8_lossy(&script).trim_end())
            }
        }
    })
}
