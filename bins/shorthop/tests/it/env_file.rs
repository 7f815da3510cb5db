//! `--env-file`.

use std::fs;

use shorthop_testkit::Settings;

use crate::cli::{fails, run};

#[test]
fn a_file_gives_what_flags_and_the_environment_leave_open_however_it_was_saved() {
    let settings = Settings::new();
    let text = "# Ours\nSHORTHOP_DATABASE_URL=my $links.db\nSHORTHOP_SHORT_BASE=\"file.example\"\n";
    let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
    let write = |name, bytes: &[u8]| fs::write(settings.folder().join(name), bytes).unwrap();
    write("later.env", b"SHORTHOP_SHORT_BASE=later.example");
    let create = "links create example.com --alias sale --env-file a.env";
    for bytes in [
        text.into(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        Vec::from_iter(utf16),
    ] {
        write("a.env", &bytes);
        assert_eq!(run(&settings, create), "https://file.example/sale\n");
    }
    assert_eq!(
        run(&settings, &format!("{create} --env-file=later.env")),
        "https://later.example/sale\n"
    );
    let settings = settings.clone().set("short-base", "variable.example");
    assert_eq!(run(&settings, create), "https://variable.example/sale\n");
    assert_eq!(
        run(&settings, &format!("--short-base flag.example {create}")),
        "https://flag.example/sale\n"
    );
    assert!(settings.folder().join("my $links.db").exists());
    assert!(!settings.folder().join("shorthop.db").exists());
    fails(&settings, "links list --env-file absent.env", "--env-file absent.env: No such file");
}

#[test]
fn every_program_reads_one() {
    let settings = Settings::new();
    fs::write(settings.folder().join("a.env"), "SHORTHOP_LISTEN=nowhere").unwrap();
    for (program, rest) in
        [("api-server", None), ("redirect-server", None), ("shorthop", Some("serve"))]
    {
        let output = settings.command(program).args(["--env-file", "a.env"]).args(rest).output();
        let said = String::from_utf8(output.unwrap().stderr).unwrap();
        assert!(said.contains("'nowhere' for '--listen"), "{program}: {said}");
    }
}
