//! libpq's password file, whose lines are `host:port:database:user:password`.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, mem};

const MAX_FILE_BYTES: u64 = 1 << 20;

pub(super) struct PasswordFile(PathBuf);

impl PasswordFile {
    /// The file that is named, or else `~/.pgpass`. One that cannot be used is reported here, once.
    pub(super) fn find(named: Option<&str>) -> Option<Self> {
        let path =
            named.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".pgpass")))?;
        if let Some(why) = objection(&path) {
            tracing::warn!(file = %path.display(), "the password file is ignored: {why}");
        }
        Some(Self(path))
    }

    /// Reads the file anew, so that a password can be changed under a running server.
    pub(super) async fn password(&self, wanted: [&str; 4]) -> Option<Vec<u8>> {
        let path = self.0.clone();
        let read = move || fs::read(objection(&path).is_none().then_some(path)?).ok();
        search(&tokio::task::spawn_blocking(read).await.ok()??, wanted)
    }
}

fn objection(path: &Path) -> Option<&'static str> {
    match fs::metadata(path).ok()? {
        file if !file.is_file() => Some("it is not a plain file"),
        file if file.permissions().mode() & 0o077 != 0 => Some("others have access; chmod 600 it"),
        file if file.len() > MAX_FILE_BYTES => Some("it is over 1 MiB"),
        _ => None,
    }
}

/// The password of the first line that matches.
fn search(file: &[u8], wanted: [&str; 4]) -> Option<Vec<u8>> {
    let lines = file.split(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"#"));
    lines.map(|line| fields(line.strip_suffix(b"\r").unwrap_or(line))).find_map(|fields| {
        let matches = |((text, is_escaped), wanted): (&(Vec<u8>, bool), &str)| {
            text == wanted.as_bytes() || (text == b"*" && !is_escaped)
        };
        let (password, _) = fields.get(4)?;
        fields.iter().zip(wanted).all(matches).then(|| password.clone())
    })
}

/// Each field without its backslashes, and whether it had any.
fn fields(line: &[u8]) -> Vec<(Vec<u8>, bool)> {
    let (mut fields, mut field, mut bytes) = (Vec::new(), (Vec::new(), false), line.iter());
    while let Some(&byte) = bytes.next() {
        match byte {
            b':' => fields.push(mem::take(&mut field)),
            b'\\' => {
                field.0.push(*bytes.next().unwrap_or(&byte));
                field.1 = true;
            }
            _ => field.0.push(byte),
        }
    }
    fields.push(field);
    fields
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_first_line_that_matches_gives_its_password(
            parts in prop::array::uniform5("[ab:*\\\\ é]{1,4}"),
            wild: [bool; 4],
            end in "\r?\n",
        ) {
            let escape = |text: &str| text.replace('\\', r"\\").replace(':', r"\:").replace('*', r"\*");
            let mut line = parts.each_ref().map(|part| escape(part));
            (0..4).filter(|&at| wild[at]).for_each(|at| line[at] = "*".into());
            let lines = ["#*:*:*:*:comment", "*:*:*:*", "*:*:*:other:no", r"*:*:*:\*x:no"];
            let file = [&lines[..], &[&line.join(":"), "*:*:*:*:later"]].concat().join(&end);
            let found = search(file.as_bytes(), [0, 1, 2, 3].map(|at| &*parts[at]));
            prop_assert_eq!(found.as_deref(), Some(parts[4].as_bytes()));
        }
    }
}
