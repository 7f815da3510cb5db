//! What an entry covers.

use shorthop_blocklist::Blocklist;
use shorthop_domain::Destination;

use crate::{blocklist, stored};

#[track_caller]
fn assert_lists(blocklist: &Blocklist, listed: &[&str], spared: &[&str]) {
    for url in listed.iter().chain(spared) {
        let destination = Destination::parse(url).unwrap();
        assert_eq!(blocklist.lists(&destination), listed.contains(url), "{url}");
    }
}

#[test]
fn an_entry_covers_its_subdomains_and_an_address_only_itself() {
    assert_lists(
        &blocklist(&[&stored("bad.example.net\n11.22.33.44\n2a00:1::1\n")]),
        &["bad.example.net", "a.b.BAD.example.net.:8443/x", "0xb.22.33.44", "[2a00:1:0::1]/x"],
        &["example.net", "sobad.example.net", "bad.example.net.example.org", "12.22.33.44"],
    );
}

#[test]
fn shared_hosts_and_public_suffixes_are_never_listed_whole() {
    let shared = [
        "github.io",
        "co.uk",
        "google.com",
        "sites.google.com",
        "www.github.com",
        "raw.githubusercontent.com",
        "bit.ly",
        "wordpress.com",
        "www.wordpress.com",
        "box.com",
        "s3.amazonaws.com",
    ];
    let tenants = ["kit.github.io", "kit.wordpress.com", "kit.s3.amazonaws.com"];
    let neighbours = ["ok.github.io", "ok.co.uk", "docs.google.com", "ok.wordpress.com"];
    let feed = shared.join("\n") + "\n" + &tenants.join("\n") + "\n";
    assert_eq!(stored(&feed), tenants.join("\n") + "\n");
    // A text stored before a host was known to be shared spares it too.
    assert_lists(&blocklist(&[&feed]), &tenants, &[&shared[..], &neighbours].concat());
}

#[test]
fn an_entry_does_not_reach_across_a_public_suffix() {
    // `members.linode.com` is a public suffix, and its parent is not.
    assert_lists(
        &blocklist(&[&stored("linode.com\n")]),
        &["linode.com", "www.linode.com"],
        &["members.linode.com", "customer.members.linode.com"],
    );
}

#[test]
fn a_url_on_a_shared_host_lists_only_that_url() {
    let feed = "http://bit.ly/Kit#top\nhttps://s3.amazonaws.com/kit/a?v=1\nhttps://mega.nz/#!kit\n";
    let blocklist = blocklist(&[&stored(feed)]);
    assert_lists(
        &blocklist,
        &[
            "https://BIT.ly./Kit#x",
            "s3.amazonaws.com/kit/a?v=1",
            "mega.nz/#!kit",
            "bit.ly/Kit?a=b",
            "s3.amazonaws.com/kit/a?x&v=1&y",
        ],
        &[
            "bit.ly",
            "bit.ly/kit",
            "bit.ly/Kits",
            "s3.amazonaws.com/kit/a",
            "s3.amazonaws.com/kit/a?v=12",
            "mega.nz",
            "mega.nz/#!a",
        ],
    );
    assert!(!blocklist.lists_host("bit.ly"));
}

#[test]
fn a_line_with_a_path_lists_that_page_whatever_its_query() {
    let feed = "||files.example.net/u/1/a.exe^$all\nhttp://www.forms.example.net/f?id=1\n\
                http://[2a00:1::1]/bot\nhome.example.net/?id=1\n";
    let blocklist = blocklist(&[&stored(feed)]);
    assert_lists(
        &blocklist,
        &[
            "files.example.net/u/1/a.exe",
            "http://www.FILES.example.net.:8080/u/%31/./a.exe?x=1#y",
            "forms.example.net/f?id=2",
            "[2a00:1::1]:81/bot",
            "home.example.net",
        ],
        &[
            "files.example.net",
            "files.example.net/u/1/",
            "files.example.net/u/1/a.exe2",
            "files.example.net/u/2/a.exe",
            "other.example.net/u/1/a.exe",
            "home.example.net/about",
        ],
    );
    assert!(!blocklist.lists_host("files.example.net"));
}

#[test]
fn a_page_is_not_escaped_by_capitals_the_order_of_parameters_or_more_of_them() {
    let feed = "||drive.google.com/uc?export=download&id=x^$all\n||files.example.net/kit/*\n";
    let padded = format!("drive.google.com/uc?{}id=x&export=download", "a=1&id=%78&".repeat(99));
    assert_lists(
        &blocklist(&[&stored(feed)]),
        &[
            "drive.google.com/uc?id=X&a=1&export=download",
            &padded,
            "files.example.net/kit/",
            "files.example.net/Kit/a/b.exe?c",
        ],
        &[
            "drive.google.com/uc?export=download&id=y",
            "drive.google.com/uc?export=download",
            "files.example.net/kitchen/a",
        ],
    );
}

#[test]
fn feeds_are_merged_and_counted_once() {
    let merged = blocklist(&["a.example.net\nb.example.net\n", "b.example.net\nc.example.net\n"]);
    assert_eq!((merged.len(), merged.is_empty()), (3, false));
    assert_lists(&merged, &["a.example.net", "c.example.net"], &["d.example.net"]);
    for empty in [Blocklist::default(), blocklist(&[""])] {
        assert!(empty.is_empty());
        assert_lists(&empty, &[], &["a.example.net"]);
    }
}

#[test]
fn a_tenant_domain_is_what_one_party_controls() {
    for (host, domain) in [
        ("a.b.example.co.uk", Some("example.co.uk")),
        ("www.someone.github.io", Some("someone.github.io")),
        ("a.someone.wordpress.com", Some("someone.wordpress.com")),
        ("11.22.33.44", Some("11.22.33.44")),
        ("[2a00:1::1]", Some("[2a00:1::1]")),
        ("github.io", None),
        ("docs.google.com", None),
        ("www.medium.com", None),
    ] {
        assert_eq!(shorthop_blocklist::tenant_domain(host), domain, "{host}");
    }
}
