//! `cargo xtask dist`: an archive that unpacks into `/usr/local`.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::cargo;

const PROGRAMS: [&str; 3] = ["shorthop", "api-server", "redirect-server"];

const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/shorthop"),
    ("fish", "share/fish/vendor_completions.d/shorthop.fish"),
    ("zsh", "share/zsh/site-functions/_shorthop"),
];

/// Files of `docs/deploy`, and where each goes.
const DEPLOY: [(&str, &str); 8] = [
    ("shorthop.service", "lib/systemd/system/shorthop.service"),
    ("shorthop-api.service", "lib/systemd/system/shorthop-api.service"),
    ("shorthop-redirect.service", "lib/systemd/system/shorthop-redirect.service"),
    ("sysusers.conf", "lib/sysusers.d/shorthop.conf"),
    ("public.env", "share/shorthop/public.env"),
    ("shorthop.env", "share/shorthop/shorthop.env"),
    ("nginx.conf", "share/shorthop/nginx.conf"),
    ("redirect-grants.sql", "share/shorthop/redirect-grants.sql"),
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Use the binaries in this folder instead of building them
    #[arg(long, value_name = "FOLDER")]
    binaries: Option<PathBuf>,
}

/// The files so far, and a line of `sha256sum`'s for each.
struct Tree {
    folder: PathBuf,
    sums: String,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let binaries = options.binaries.clone().map_or_else(cargo::build_release, Ok)?;
    let name = format!("shorthop-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let stage = tempfile::tempdir()?;
    let mut tree = Tree { folder: stage.path().join(&name), sums: String::new() };
    for program in PROGRAMS {
        tree.add(&format!("bin/{program}"), &read(&binaries.join(program))?, 0o755)?;
    }
    for (shell, path) in COMPLETIONS {
        let script =
            Command::new(binaries.join("shorthop")).args(["completions", shell]).output()?;
        ensure!(script.status.success(), "there are no completions for {shell}");
        tree.add(path, &script.stdout, 0o644)?;
    }
    for (source, path) in DEPLOY {
        tree.add(path, &read(&cargo::root().join("docs/deploy").join(source))?, 0o644)?;
    }
    tree.add("share/shorthop/SHA256SUMS", tree.sums.clone().as_bytes(), 0o644)?;

    let (out, file) = (cargo::target().join("dist"), format!("{name}.tar.gz"));
    fs::create_dir_all(&out)?;
    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--mode=go+rX,go-w"]);
    cargo::run(tar.arg("--file").arg(out.join(&file)).arg("-C").arg(stage.path()).arg(name))?;
    fs::write(out.join("SHA256SUMS"), sum(&read(&out.join(&file))?, &file))?;
    println!("{}", out.join(file).display());
    Ok(())
}

impl Tree {
    fn add(&mut self, path: &str, contents: &[u8], mode: u32) -> Result<()> {
        let file = self.folder.join(path);
        fs::create_dir_all(file.parent().unwrap_or(&self.folder))?;
        fs::write(&file, contents)?;
        self.sums += &sum(contents, path);
        Ok(fs::set_permissions(file, fs::Permissions::from_mode(mode))?)
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

fn sum(contents: &[u8], name: &str) -> String {
    format!("{}  {name}\n", hex::encode(Sha256::digest(contents)))
}
