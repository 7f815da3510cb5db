//! Writing to standard output, where a stranger's text must stay text.

use std::fmt::Display;
use std::io::{Write, stdout};

use jiff::Timestamp;
use serde::Serialize;

/// The choice between lines for people and JSON for programs.
#[derive(Clone, Copy, clap::Args)]
pub(crate) struct Format {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// A list that is printed as its items arrive, and as JSON is one array.
pub(crate) struct List {
    format: Format,
    is_empty: bool,
}

impl Format {
    pub(crate) fn one<T: Serialize>(
        self,
        item: &T,
        describe: impl Fn(&T) -> String,
    ) -> anyhow::Result<()> {
        line(if self.json {
            inert_json(&serde_json::to_string_pretty(item)?)
        } else {
            describe(item)
        })
    }

    pub(crate) fn all<T: Serialize>(
        self,
        items: &[T],
        describe: impl Fn(&T) -> String,
    ) -> anyhow::Result<()> {
        let mut list = self.list();
        list.extend(items, describe)?;
        list.end()
    }

    pub(crate) fn list(self) -> List {
        List { format: self, is_empty: true }
    }
}

impl List {
    pub(crate) fn extend<T: Serialize>(
        &mut self,
        items: &[T],
        describe: impl Fn(&T) -> String,
    ) -> anyhow::Result<()> {
        let mut text = String::new();
        for item in items {
            if self.format.json {
                text += if self.is_empty { "[\n" } else { ",\n" };
                text += &inert_json(&serde_json::to_string(item)?);
            } else {
                text += &(describe(item) + "\n");
            }
            self.is_empty = false;
        }
        Ok(stdout().write_all(text.as_bytes())?)
    }

    pub(crate) fn end(self) -> anyhow::Result<()> {
        match (self.format.json, self.is_empty) {
            (true, true) => line("[]"),
            (true, false) => line("\n]"),
            (false, true) => Ok(writeln!(std::io::stderr(), "There are none.")?),
            (false, false) => Ok(()),
        }
    }
}

/// `println!`, but a closed pipe is an error and not a panic.
pub(crate) fn line(text: impl Display) -> anyhow::Result<()> {
    Ok(writeln!(stdout(), "{text}")?)
}

/// `text` on one line, with nothing in it that a terminal would act on or that reorders the line.
pub(crate) fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if acts_on_a_terminal(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// The same value, with escapes for what JSON itself lets through, such as the one-byte CSI.
fn inert_json(json: &str) -> String {
    let mut shown = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && acts_on_a_terminal(c) {
            shown += &format!("\\u{:04x}", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

fn acts_on_a_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub(crate) fn time(time: Timestamp) -> String {
    format!("{time:.0}")
}

/// "1 link", "2 links".
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
