//! The site's name and its abuse contact.

use clap::Parser;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use shorthop_pages::{Branding, Contact};

use crate::{pages_at, text};

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    branding: Branding,
}

fn parse(name: &str, contact: &str) -> Result<Branding, clap::Error> {
    let flags = Flags::try_parse_from(["test", "--site-name", name, "--abuse-contact", contact])?;
    Ok(flags.branding)
}

#[test]
fn both_are_on_the_page_as_text() {
    let branding = parse(" <Acme> links ", "abuse@example.org").unwrap();
    let page = pages_at(branding, "https://example.org").not_found();
    assert!(text(&page).contains("· &#60;Acme&#62; links</title>"));
    assert!(text(&page).contains("href=\"mailto:abuse@example.org\">abuse@example.org<"));
}

#[test]
fn a_contact_is_an_email_address_or_a_web_page() {
    for (typed, href) in [
        (" mailto:abuse@example.org\n", Some("mailto:abuse@example.org")),
        ("example.org/@abuse", Some("https://example.org/@abuse")),
        ("javascript:alert(1)//", None),
        ("abuse@", None),
        ("nobody", None),
    ] {
        assert_eq!(typed.parse::<Contact>().ok().as_ref().map(Contact::href), href, "{typed}");
    }
}

#[test]
fn a_name_has_one_to_sixty_characters() {
    for (name, fits) in [("é".repeat(60), true), ("é".repeat(61), false), (" ".into(), false)] {
        assert_eq!(parse(&name, "a@example.org").is_ok(), fits, "{name}");
    }
}

#[test]
fn no_contact_can_run_a_script() {
    let config =
        Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() };
    let texts = "(mailto:|javascript:|data:|https://|)[a-c@./: \t]{0,12}";
    let checked = TestRunner::new(config).run(&texts, |typed| {
        let is_harmless =
            |it: Contact| ["mailto:", "https://"].iter().any(|s| it.href().starts_with(s));
        proptest::prop_assert!(typed.parse().ok().is_none_or(is_harmless));
        Ok(())
    });
    checked.unwrap();
}

#[test]
fn the_footer_links_to_the_operator_s_own_terms_and_privacy_policy() {
    let footer = |flags: &[&str]| {
        let flags = Flags::try_parse_from([&["test"], flags].concat()).ok()?;
        Some(text(&pages_at(flags.branding, "https://example.org").not_found()).to_owned())
    };
    let usual = footer(&[]).unwrap();
    assert!(usual.contains("\"https://example.org/privacy\">Privacy<") && !usual.contains("Terms"));
    let own = footer(&["--terms-url", " acme.example/t", "--privacy-url", "http://acme.example/p"]);
    let own = own.unwrap();
    assert!(own.contains("\"https://acme.example/t\">Terms<"));
    assert!(own.contains("\"http://acme.example/p\">Privacy<") && !own.contains("/privacy"));
    for unusable in ["terms", "/terms.html", "javascript:alert(1)//.", "a@acme.example"] {
        assert_eq!(footer(&["--terms-url", unusable]), None, "{unusable}");
    }
}
