//! Shell completions and the man page, both made from the command line's own definition.

use super::Done;
use clap::Command;
use std::io::Write;

pub const FIRST_STEPS: &str =
    "Begin with `houseguest demo`, then `houseguest crawl URL --contact EMAIL`.";
pub const EXIT_STATUS: &str = "0 done; 1 declined or failed; 2 bad usage or policy.";

const ENVIRONMENT_AND_FILES: &str = "\
.SH ENVIRONMENT
.TP
HOUSEGUEST_CONFIG, HOUSEGUEST_DATABASE
Stand in for \\-\\-config and \\-\\-database.
.TP
RUST_LOG
houseguest=info logs each problem, and houseguest=debug each request.
.TP
SSL_CERT_FILE
The roots that certificates are verified against, in place of the system's.
.SH FILES
.TP
houseguest.toml
The policy, in the working folder.
.TP
houseguest.db, houseguest.sock
The database and the control socket, beside the policy.";

pub fn completions(mut command: Command, shell: clap_complete::Shell) -> Done {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "houseguest", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(true)
}

/// One page, in which each command's own help follows the general options.
pub fn man_page(command: Command) -> Done {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let (mut out, page) = (
        std::io::stdout().lock(),
        clap_mangen::Man::new(command.clone()),
    );
    page.render_title(&mut out)?;
    page.render_name_section(&mut out)?;
    page.render_synopsis_section(&mut out)?;
    writeln!(out, ".SH DESCRIPTION\n{FIRST_STEPS}")?;
    page.render_options_section(&mut out)?;
    writeln!(out, ".SH COMMANDS")?;
    command
        .get_subcommands()
        .try_for_each(|command| describe(command, &mut out))?;
    writeln!(
        out,
        ".SH EXIT STATUS\n{EXIT_STATUS}\n{ENVIRONMENT_AND_FILES}"
    )?;
    Ok(true)
}

fn describe(command: &Command, out: &mut impl Write) -> std::io::Result<()> {
    let mut command = command.clone().mut_args(|arg| {
        if arg.is_global_set() {
            arg.hide(true)
        } else {
            arg
        }
    });
    let help = command.render_help().to_string().replace('\\', "\\e");
    writeln!(
        out,
        ".SS {}\n.nf",
        command.get_bin_name().unwrap_or(command.get_name())
    )?;
    help.lines()
        .try_for_each(|line| writeln!(out, "\\&{line}"))?;
    writeln!(out, ".fi")?;
    command
        .get_subcommands()
        .try_for_each(|command| describe(command, out))
}
