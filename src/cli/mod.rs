//! The commands. Results go to stdout, logs and progress to stderr.

mod audit;
mod check;
mod context;
mod crawl;
mod ctl;
mod db;
mod demo;
mod extract;
mod init;
mod key;
mod manual;
mod page;
mod reports;
mod robots;
mod run;
mod seeds;
mod serve;
mod summary;
mod verify;

pub use context::{Context, Usage};
#[cfg(fuzzing)]
pub use seeds::parse as parse_seeds;

use crate::policy::PolicyError;
use clap::{CommandFactory, Parser, Subcommand};
use std::io::ErrorKind;
use std::process::ExitCode;

/// A web crawler that keeps its promises and can prove it.
#[derive(Parser)]
#[command(version, after_help = format!("{}\nExit status: {}", manual::FIRST_STEPS, manual::EXIT_STATUS))]
struct Cli {
    #[command(flatten)]
    context: Context,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Crawl built-in sample sites on this machine, and show what came of it
    Demo,
    /// Write a commented policy file
    Init(init::Init),
    /// Validate the policy file, and print its promises
    Check(check::Check),
    /// Make one pass over what is due
    Crawl(crawl::Crawl),
    /// Run as a service: keep to the window, revisit for ever, and listen on the socket
    Serve(serve::Serve),
    /// Ask the service, or record a decision about a site
    Ctl(ctl::Ctl),
    /// Say why a URL was or was not read, and when it is next due
    Explain(reports::Explain),
    /// Write out what is kept
    Export(crate::export::Export),
    /// Show the links, facts and text of a saved file, offline
    Extract(extract::Extract),
    /// Judge the URLs on standard input by a saved robots.txt, offline
    Robots(robots::Robots),
    /// Check each promise against the ledger, or an owner's access log against both
    Audit(audit::Audit),
    /// Print the public bot page
    Page(page::Page),
    /// Say whether an address is the bot's, by the published ranges and DNS
    Verify(verify::Verify),
    /// Make or show the key that signs requests
    #[command(subcommand)]
    Key(key::KeyCommand),
    /// Migrate, inspect or back up the database
    #[command(subcommand)]
    Db(db::Db),
    /// Print completions for a shell
    ///
    /// For bash: houseguest completions bash > ~/.local/share/bash-completion/completions/houseguest
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    ///
    /// To read it: houseguest man | man -l -
    Man,
}

/// Whether the command did what was asked. `Ok(false)` has already said why not.
type Done = anyhow::Result<bool>;

pub fn main() -> ExitCode {
    let Cli { context, command } = Cli::parse();
    env_logger::Builder::from_env(
        env_logger::Env::default().default_filter_or("error,houseguest=warn"),
    )
    .format_target(false)
    .init();
    let done = match command {
        Command::Demo => demo::run(&context),
        Command::Init(init) => init.run(&context),
        Command::Check(check) => check.run(&context),
        Command::Crawl(crawl) => crawl.run(context),
        Command::Serve(serve) => serve.run(&context),
        Command::Ctl(ctl) => ctl.run(&context),
        Command::Explain(explain) => explain.run(&context),
        Command::Export(export) => reports::export(&export, &context),
        Command::Extract(extract) => extract.run(&context),
        Command::Robots(robots) => robots.run(),
        Command::Audit(audit) => audit.run(&context),
        Command::Page(page) => page.run(&context),
        Command::Verify(verify) => verify.run(&context),
        Command::Key(key) => key.run(&context),
        Command::Db(db) => db.run(&context),
        Command::Completions { shell } => manual::completions(Cli::command(), shell),
        Command::Man => manual::man_page(Cli::command()),
    };
    match done {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!(
                "houseguest: {}",
                crate::report::terminal::lines(&describe(&error))
            );
            ExitCode::from(if error.is::<PolicyError>() || error.is::<Usage>() {
                2
            } else {
                1
            })
        }
    }
}

/// The error and its causes, each once: many errors already quote their cause.
fn describe(error: &anyhow::Error) -> String {
    error
        .chain()
        .map(ToString::to_string)
        .reduce(|text, cause| {
            if text.contains(&cause) {
                text
            } else {
                format!("{text}: {cause}")
            }
        })
        .unwrap_or_default()
}
