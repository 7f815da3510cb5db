//! `cargo xtask install-check`: the binaries work when installed as a user would install them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use shorthop_testkit::{Process, Settings};

use crate::cargo::{self, root};

const PROGRAMS: [&str; 3] = ["shorthop", "api-server", "redirect-server"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Install unoptimised builds, which takes a third of the time
    #[arg(long)]
    debug: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let installer = Installer { scratch: scratch.path(), debug: options.debug };
    installer.unpack_and_install()?;
    installer.clone_and_install()?;
    println!("Installed from the packages and from git, and both shorten and redirect.");
    Ok(())
}

struct Installer<'a> {
    /// Outside the checkout, so that nothing in it can be picked up by accident.
    scratch: &'a Path,
    debug: bool,
}

impl Installer<'_> {
    fn unpack_and_install(&self) -> Result<()> {
        let mut package =
            cargo::command(&["package", "--workspace", "--exclude", "shorthop-xtask", "--locked"]);
        cargo::run(package.arg("--target-dir").arg(self.target()))?;

        // The packages are in no registry, so each is patched in from its unpacked archive.
        let mut patches = String::from("[patch.crates-io]\n");
        let suffix = format!("-{}.crate", env!("CARGO_PKG_VERSION"));
        for archive in fs::read_dir(self.target().join("package"))? {
            let archive = archive?;
            let Some(name) =
                archive.file_name().to_string_lossy().strip_suffix(&suffix).map(str::to_owned)
            else {
                continue;
            };
            let folder = self.scratch.join(&name);
            fs::create_dir(&folder)?;
            let mut tar = Command::new("tar");
            cargo::run(
                tar.args(["--strip-components=1", "-xf"])
                    .arg(archive.path())
                    .arg("-C")
                    .arg(&folder),
            )?;
            patches += &format!("{name} = {{ path = {folder:?} }}\n");
        }
        let configuration = self.scratch.join("patches.toml");
        fs::write(&configuration, patches)?;

        let prefix = self.scratch.join("from-packages");
        for program in PROGRAMS {
            let mut install = self.install(&prefix);
            install.arg("--config").arg(&configuration);
            cargo::run(
                install.arg("--path").arg(self.scratch.join(format!("shorthop-{program}"))),
            )?;
        }
        try_out(&prefix.join("bin"))
    }

    /// This installs the last commit, not the working files.
    fn clone_and_install(&self) -> Result<()> {
        let prefix = self.scratch.join("from-git");
        let mut install = self.install(&prefix);
        install.args(["--locked", "--git", &format!("file://{}", root().display())]);
        cargo::run(install.args(PROGRAMS.map(|program| format!("shorthop-{program}"))))?;
        try_out(&prefix.join("bin"))
    }

    fn install(&self, prefix: &Path) -> Command {
        let mut command = cargo::command(&["install"]);
        command.current_dir(self.scratch).args(self.debug.then_some("--debug"));
        command.arg("--root").arg(prefix).arg("--target-dir").arg(self.target());
        command
    }

    fn target(&self) -> PathBuf {
        self.scratch.join("target")
    }
}

/// Shortens and follows a link, on the one-port server and on the pair.
fn try_out(binaries: &Path) -> Result<()> {
    let settings = Settings::new().binaries_in(binaries);
    let [whole, api, redirects] = PROGRAMS.map(|program| Process::start(program, &settings));
    for (maker, follower) in [(&whole, &whole), (&api, &redirects)] {
        let url = format!("https://example.com/{}", maker.port());
        let link = maker.client().post("/v1/links", &json!({ "url": url })).json();
        let code = link["code"].as_str().with_context(|| format!("no link was made: {link}"))?;
        let followed = follower.client().get(&format!("/{code}"));
        ensure!(followed.header("location") == Some(&url), "/{code} answered {}", followed.status);
        ensure!(maker.client().get("/").status == 200, "the website is missing");
    }
    Ok(())
}
