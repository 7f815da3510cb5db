//! `--env-file`: the settings of a systemd unit, for a program that is run by hand.
//!
//! The syntax is that of `EnvironmentFile=`. The dotenv crates expand `$` and refuse an unquoted
//! space, so they would read a password or a site's name otherwise than the unit does.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, bail, ensure};

const FLAG: &str = "--env-file";
const MAX_BYTES: u64 = 1 << 20;

/// The flag, for the help and the parser. [`parse`] has acted on it by then.
#[doc(hidden)]
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct EnvFiles {
    /// A file of NAME=value settings, as systemd reads it; flags, the environment and later files override it
    #[arg(long = "env-file", global = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

/// Reads the command line, with the settings of each `--env-file` in the environment.
#[doc(hidden)]
pub fn parse<T: clap::Parser>() -> T {
    if let Err(error) = apply(&Vec::from_iter(std::env::args_os())) {
        eprintln!("error: {error:#}");
        std::process::exit(2);
    }
    T::parse()
}

/// A running program cannot safely change its environment, so it starts again with what is missing.
fn apply(arguments: &[OsString]) -> anyhow::Result<()> {
    let mut settings = BTreeMap::new();
    for path in files_in(arguments) {
        settings.extend(read(path).with_context(|| format!("{FLAG} {}", path.display()))?);
    }
    settings.retain(|name, _| std::env::var_os(name).is_none());
    let Some((program, rest)) = arguments.split_first().filter(|_| !settings.is_empty()) else {
        return Ok(());
    };
    let error =
        Command::new(std::env::current_exe()?).arg0(program).args(rest).envs(settings).exec();
    Err(error).context("cannot start again with the settings of --env-file")
}

fn files_in(arguments: &[OsString]) -> impl Iterator<Item = &Path> {
    let flags = arguments.iter().take_while(|argument| *argument != "--").enumerate();
    flags.filter_map(|(at, argument)| match argument.to_str()?.strip_prefix(FLAG)? {
        "" => arguments.get(at + 1).map(Path::new),
        rest => rest.strip_prefix('=').map(Path::new),
    })
}

fn read(path: &Path) -> anyhow::Result<Vec<(String, String)>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "it is larger than 1 MiB");
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_damaged && !text.contains('\0'), "it is not UTF-8 text");
    settings_in(&text)
}

/// An error gives the line's number and not its text, which may be a password.
fn settings_in(text: &str) -> anyhow::Result<Vec<(String, String)>> {
    let mut settings = Vec::new();
    for (number, line) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
        settings.extend(setting(line).with_context(|| format!("line {number}"))?);
    }
    Ok(settings)
}

fn setting(line: &str) -> anyhow::Result<Option<(String, String)>> {
    let line = line.trim_start();
    if line.is_empty() || line.starts_with(['#', ';']) {
        return Ok(None);
    }
    let (name, text) = line.split_once('=').context("expected NAME=value")?;
    let name = name.trim_end();
    ensure!(!name.starts_with("export "), "systemd would ignore it; leave out `export`");
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    ensure!(is_name && !name.is_empty(), "a name has only letters, digits and _");
    Ok(Some((name.to_owned(), value(text)?)))
}

/// Quotes count only before any unquoted text. Nothing is expanded, and `#` begins no comment.
fn value(text: &str) -> anyhow::Result<String> {
    let (mut value, mut chars) = (String::new(), text.trim_ascii_start().chars());
    while let Some(quote) = chars.clone().next().filter(|c| matches!(c, '"' | '\'')) {
        chars.next();
        loop {
            match chars.next().context("a quote is not closed on its line")? {
                c if c == quote => break,
                '\\' if quote == '"' && chars.as_str().starts_with(['"', '\\', '`', '$']) => {
                    value.extend(chars.next());
                }
                c => value.push(c),
            }
        }
        chars = chars.as_str().trim_ascii_start().chars();
    }
    while !chars.as_str().trim_ascii_start().is_empty() {
        match chars.next() {
            Some('\\') if chars.as_str().is_empty() => bail!("a value must end on its line"),
            Some('\\') => value.extend(chars.next()),
            c => value.extend(c),
        }
    }
    Ok(value)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn values_are_read_as_systemd_reads_them() {
        for (written, read) in [
            ("My Links  ", "My Links"),
            (" postgres://u:p$w#d@db/x?a=b", "postgres://u:p$w#d@db/x?a=b"),
            (r#"" two \"words\" \n" "#, r#" two "words" \n"#),
            (r"'a\b $HOME'", r"a\b $HOME"),
            (r#"it's "so"\ "#, r#"it's "so" "#),
            (r#""a" 'b' c"#, "abc"),
            ("on # for now", "on # for now"),
            ("", ""),
        ] {
            assert_eq!(value(written).unwrap(), read, "{written}");
        }
    }

    #[test]
    fn a_bad_line_is_named_by_its_number_alone() {
        for line in
            ["secret", "A B=secret", "A='secret", r"A=secret\", "export A=secret", "=secret"]
        {
            let error =
                settings_in(&format!("# one\r\n;two\r\n\r\nB=1\r\n{line}\r\n")).unwrap_err();
            let message = format!("{error:#}");
            assert!(message.starts_with("line 5: ") && !message.contains("secret"), "{message}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_value_can_be_written_in_quotes(text in "(\\PC|[\"'\\\\$# =]){0,30}") {
            let line = format!(" NAME = \"{}\"\n", text.replace('\\', r"\\").replace('"', "\\\""));
            prop_assert_eq!(settings_in(&line).unwrap(), [("NAME".to_owned(), text)]);
        }

        #[test]
        fn no_text_gives_a_name_that_an_environment_cannot_hold(text in "(\\PC|[A=\"'\\\\\n\r]){0,40}") {
            for (name, _) in settings_in(&text).unwrap_or_default() {
                prop_assert!(!name.is_empty() && !name.contains(['=', ' ']));
            }
        }
    }
}
