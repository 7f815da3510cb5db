//! What each kind of line lists, and which documents are not feeds.

use shorthop_blocklist::{Error, Feed};

use crate::stored;

/// The entries that `line` adds to a feed that is sound without it.
fn entries(line: &str) -> String {
    let sound = "first.example.org\nsecond.example.org\n";
    let text = stored(format!("{sound}{line}"));
    text.strip_prefix(sound).unwrap().trim_end().replace('\n', " ")
}

fn refusal(feed: impl AsRef<[u8]>) -> String {
    Feed::parse(feed.as_ref()).unwrap_err().to_string()
}

#[test]
fn every_form_lists_the_same_host() {
    for line in [
        "bad.example.net",
        " \tBAD.Example.net.\u{a0}",
        "bad.example.net # seen in May",
        "bad.example.net#seen in May",
        "bad.example.net ; kit 7",
        "bad.example.net:8080",
        "*.bad.example.net",
        ".bad.example.net",
        "0.0.0.0 bad.example.net",
        "127.0.0.1\tbad.example.net # not.example.net",
        "0.0.0.0 bad.example.net#and not.example.net",
        ":: bad.example.net",
        "11.22.33.44 bad.example.net",
        "||bad.example.net^",
        "||bad.example.net^|",
        "||*.bad.example.net^$all,important",
        "||bad.example.net/*^$document",
        "|https://bad.example.net/|",
        "HTTP://me:pw@bad.example.net:81",
    ] {
        assert_eq!(entries(line), "bad.example.net", "{line}");
    }
}

#[test]
fn the_stored_form_is_fixed() {
    for (line, expected) in [
        ("CAFÉ.example.net", "xn--caf-dma.example.net"),
        ("_odd_.example.net", "_odd_.example.net"),
        ("11.22.33.44 # botnet", "11.22.33.44"),
        ("11.22.33.44/32", "11.22.33.44"),
        ("http://0xb.22.33.44:8000/bot", "http://11.22.33.44:8000/bot"),
        ("||bad.example.net/kit.zip^$document", "https://bad.example.net/kit.zip"),
        ("HTTP://me:pw@bad.example.net.:80/a?b=c#d", "http://bad.example.net/a"),
        ("bad.example.net/login?next=https://example.com/", "https://bad.example.net/login"),
        ("bad.example.net/?id=1", "https://bad.example.net/?id=1"),
        ("2A00:1:0::1", "[2a00:1::1]"),
        ("[2a00:1::1]", "[2a00:1::1]"),
        ("0.0.0.0 a.example.net b.example.net A.example.net", "a.example.net b.example.net"),
        ("http://me@BIT.ly.:80/Ab?c#d", "http://bit.ly/Ab?c"),
        ("https://github.com/a file.exe", "https://github.com/a%20file.exe"),
        ("||sites.google.com/view/café^$all", "https://sites.google.com/view/caf%C3%A9"),
    ] {
        assert_eq!(entries(line), expected, "{line}");
    }
}

#[test]
fn lines_that_do_not_condemn_a_host_list_nothing() {
    for line in [
        "# a.example.net",
        "! a.example.net",
        "// a.example.net",
        "@@||a.example.net^",
        "a.example.net##.banner",
        "a.example.net#@#.banner > div",
        "||a.example.net^$script,domain=b.example.net",
        "||a.example.net^$badfilter",
        "||a.example.",
        "||a*.example.net^",
        "a.example.net is down",
        "see https://a.example.net/",
        "abuse@a.example.net:",
        "11.22.33.0/24",
        "1700000000",
        "12.5",
        "12:30",
        "10.0.0.1",
        "printer.local",
        "co.uk",
    ] {
        assert_eq!(entries(line), "", "{line}");
    }
}

#[test]
fn the_usual_preambles_do_not_outweigh_a_single_entry() {
    let hosts = "127.0.0.1 localhost\n::1 ip6-localhost ip6-loopback\nfe80::1%lo0 localhost\n\
                 255.255.255.255 broadcasthost\n0.0.0.0 0.0.0.0\n0.0.0.0 bad.example.net\n";
    let adblock = "[Adblock Plus 2.0]\n! Title: Kits\n@@||ok.example.net^\n||bad.example.net^\n";
    for feed in [hosts, adblock] {
        assert_eq!(stored(feed), "bad.example.net\n");
        assert_eq!(Feed::parse(feed.as_bytes()).unwrap().len(), 1);
    }
}

#[test]
fn a_feed_reads_the_same_however_it_was_saved() {
    let expected = "xn--caf-dma.example.net\nb.example.net\n";
    for ending in ["\n", "\r\n", "\r"] {
        for mark in ["", "\u{feff}"] {
            let text = format!("{mark}café.example.net{ending}# é{ending}{mark}b.example.net");
            let utf16 = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
            for bytes in
                [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
            {
                assert_eq!(stored(&bytes), expected, "{bytes:?}");
            }
        }
    }
    assert_eq!(stored(b"caf\xe9.example.net\r\nb.example.net\r\n\x1a"), expected);
    assert_eq!(stored(b"caf\xc3\xa9.example.net\n# \xe9\nb.example.net\n"), expected);
}

#[test]
fn other_documents_are_refused_by_name() {
    let page = "\u{feff}\n <!doctype html>\na.example.net\nb.example.net\n";
    assert_eq!(refusal(page), "the feed is an HTML or XML page, not a list of hosts");
    for json in ["{\"error\": 1}", "[\n\"a.example.net\"\n]", "[{\"host\": 1}]", "[]"] {
        assert_eq!(refusal(json), "the feed is JSON, not a list of hosts");
    }
    assert_eq!(refusal(b"\x1f\x8b\x08\0"), "the feed is compressed, not a list of hosts");
    for empty in ["", "\u{feff}", " \r\n", "# paused\n", "127.0.0.1 localhost\n", "github.io\n"] {
        assert!(matches!(Feed::parse(empty.as_bytes()), Err(Error::Empty)), "{empty:?}");
    }
}

#[test]
fn more_than_half_of_the_lines_must_be_readable() {
    let notice = "# notice\r\nQuota exceeded\r\nhttps://status.example.org/\r\n";
    assert_eq!(refusal(notice), "1 of the feed's 2 lines are not entries, starting with line 2");
    assert_eq!(stored(format!("{notice}b.example.net")), "status.example.org\nb.example.net\n");
}

#[test]
fn a_line_may_be_16_kib() {
    let start = "https://bad.example.net/";
    let line = start.to_owned() + &"x".repeat((16 << 10) - start.len());
    assert_eq!(entries(&line), line);
    assert_eq!(entries(&(line + "x")), "");
}
