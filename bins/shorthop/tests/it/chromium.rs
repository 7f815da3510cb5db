//! The website in a real browser. Each test gives one file of `tests/browser` a server of its own.

use std::fs::{self, File};
use std::process::Command;

use shorthop_testkit::{Port, Process, Program, Settings};

pub(crate) const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser");
const LISTED_HOST: &str = "phish.example";
const OWNER_NAME: &str = "<u>Press</u> & \"co\"";

#[test]
fn visitors_shorten_follow_expand_and_report_with_and_without_javascript() {
    run("visitors.test.js");
}

#[test]
fn keys_manage_links_and_drive_the_console_from_our_pages_only() {
    run("keys.test.js");
}

#[test]
fn labels_survive_two_tabs_back_a_reload_and_a_double_click() {
    run("labels.test.js");
}

#[test]
fn every_page_keeps_markup_as_text_and_is_accessible() {
    run("pages.test.js");
}

#[test]
fn a_click_on_a_prefetched_link_counts_once() {
    run("prefetch.test.js");
}

fn run(file: &str) {
    install_packages();
    let port = Port::reserve();
    // Two origins, as in production. Only the browser can resolve the second.
    let (site, short) = (format!("http://localhost:{port}"), format!("http://go.example:{port}"));
    let settings = Settings::new()
        .set("site-base", &site)
        .set("short-base", &short)
        .set("status-probe-url", format!("http://{}", port.address()))
        .set("abuse-contact", "abuse@example.org")
        .set("blocklist", "feed.txt")
        .set("rate-limits", "off");
    fs::write(settings.folder().join("feed.txt"), LISTED_HOST).unwrap();
    let mut server = Process::spawn("shorthop", &settings, port);
    server.wait_until_ready();
    let key = |name, tier| server.cli(&["keys", "create", "--name", name, "--tier", tier]);
    let (admin, owner) = (key("operator", "admin"), key(OWNER_NAME, "free"));

    succeed(Command::new(Program::new("node", "nodejs").path()).arg(file).envs([
        ("CHROMIUM", Program::CHROMIUM.path().to_str().unwrap()),
        ("SITE_BASE", &site),
        ("SHORT_BASE", &short),
        ("ADMIN_KEY", admin.trim()),
        ("OWNER_KEY", owner.trim()),
        ("OWNER_NAME", OWNER_NAME),
        ("LISTED_HOST", LISTED_HOST),
    ]));
    assert!(!server.log().contains("shk_"), "a key is in the log");
}

/// Installs what the lock file names, which does nothing the second time.
pub(crate) fn install_packages() {
    let turn = File::create(concat!(env!("CARGO_TARGET_TMPDIR"), "/npm.lock")).unwrap();
    turn.lock().unwrap();
    succeed(Command::new(Program::new("npm", "npm").path()).args(["install", "--no-save"]));
}

fn succeed(command: &mut Command) {
    let output = command.current_dir(FOLDER).output().unwrap();
    println!("{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    assert!(output.status.success(), "{:?} ended with {}", command.get_program(), output.status);
}
