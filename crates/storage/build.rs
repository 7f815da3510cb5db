//! Finds the migrations, which live at the top of the workspace.

use std::path::Path;

fn main() {
    // `migrations` is a symlink, which `cargo package` follows. A checkout made without symlink
    // support has a plain file in its place.
    let folder = if Path::new("migrations").is_dir() { "migrations" } else { "../../migrations" };
    println!("cargo::rustc-env=MIGRATIONS_FOLDER={folder}");
    println!("cargo::rerun-if-changed={folder}");
}
