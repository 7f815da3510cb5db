//! How feeds are named.

use shorthop_blocklist::Source;

fn source(text: &str) -> Source {
    text.parse().unwrap()
}

#[test]
fn an_id_is_the_digest_of_the_normalised_place() {
    assert_eq!(
        source(" HTTPS://Feeds.example.org:443/a#b ").id(),
        "609daf06e5e713b00d8f9c6f4e169952ef208853286a1d96a5ffe380ada2eb64"
    );
    assert_eq!(
        source("file:///srv/feed.txt").id(),
        "6b1862bb1ab117a5010a031ab1b19c9e53096071ebb68f8b767a7c86409a3877"
    );
    let absolute = std::env::current_dir().unwrap().join("feed.txt");
    assert_eq!(source("./feed.txt").id(), source(absolute.to_str().unwrap()).id());
}

#[test]
fn a_url_prints_without_its_secrets_yet_differs_from_its_neighbour() {
    let keyed = source("https://me:pw@feeds.example.org:8443/key/list?token=1");
    let printed = format!("https://feeds.example.org:8443 ({})", &keyed.id()[..8]);
    assert_eq!(format!("{keyed} {keyed:?}"), format!("{printed} Source({printed})"));
    assert_ne!(printed, source("https://feeds.example.org:8443/other").to_string());
}

#[test]
fn only_files_are_local() {
    assert!(source("lists/mine.txt").is_local());
    assert_eq!(source("/srv/feed.txt").to_string(), "/srv/feed.txt");
    assert_eq!(Source::defaults().iter().map(Source::is_local).collect::<Vec<_>>(), [false; 2]);
}

#[test]
fn other_text_is_refused_with_its_cause() {
    for (text, cause) in [(" ", "empty"), ("ftp://a.example.org/", "ftp"), ("http://a:b/", "port")]
    {
        let message = text.parse::<Source>().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_default_phishing_feed_has_its_mirror_also_when_it_is_named() {
    let named = source(
        "https://raw.githubusercontent.com/hagezi/dns-blocklists/main/wildcard/tif.medium-onlydomains.txt",
    );
    assert_eq!(named, Source::defaults()[0]);
    assert!(named.mirror().unwrap().to_string().starts_with("https://gitlab.com ("));
}
