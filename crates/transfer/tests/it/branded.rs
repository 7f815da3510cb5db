//! Importing onto branded domains.

use shorthop_domain::Tier;
use shorthop_service::{Caller, ErrorCode, LinkSearch, NewLink};
use shorthop_testkit::{TestDatabase, on_each_database};
use shorthop_transfer::{Format, Problem};

use crate::instance::{Instance, counts, problems};

on_each_database!(
    each_row_goes_to_its_host_with_its_whole_path,
    one_domain_can_take_all,
    each_spelling_of_a_code_is_a_link_of_its_own,
    a_later_spelling_needs_the_earlier_one_beside_it,
    a_row_for_the_root_sets_the_domain_s_own_page,
);

/// The end of each link's destination, or `-`.
async fn ends<const N: usize>(it: &Instance, names: [&str; N]) -> String {
    let mut ends = String::new();
    for name in names {
        ends.push(it.named(name).await.and_then(|link| link.url.chars().last()).unwrap_or('-'));
    }
    ends
}

async fn each_row_goes_to_its_host_with_its_whole_path(db: TestDatabase) {
    let it = Instance::on(db).await;
    it.account("shop", Tier::Free, &["a.example", "bücher.example"]).await;
    let file = "code,short_url,custom_link,url\n\
        help,https://A.example:443/help,https://bücher.example/x.pdf,example.net/1\n\
        q,https://a.example/go/q,,example.net/2\n\
        sale,https://c.example/sale,,example.net/3\nsale,https://d.example/sale,,example.net/4\n\
        own,https://hop.example.org/s/own,,example.net/5\n";
    let report = it.import(file).await;
    assert_eq!(problems(&report), [(Problem::CodeTaken, 1)]);
    let names = ["a.example/help", "xn--bcher-kva.example/x.pdf", "a.example/go/q", "sale", "own"];
    assert_eq!(ends(&it, names).await, "11235");
    assert_eq!(report.dropped_hosts(), [("c.example".to_owned(), 1), ("d.example".to_owned(), 1)]);
    assert!(report.to_string().contains("domains add HOST"), "{report}");

    let rejects = it.rejects();
    it.account("other", Tier::Free, &["d.example"]).await;
    let caller = Caller::operator();
    let shop = it.shortener.operator(&caller).unwrap().acting_for("shop").await.unwrap();
    let report = it.importer().caller(&shop).run(it.file(rejects)).await.unwrap();
    assert!(report.to_string().contains("d.example is another account's"), "{report}");
    assert_eq!(ends(&it, ["d.example/sale"]).await, "4");
}

#[test]
fn a_path_that_only_a_branded_domain_keeps_is_reported() {
    let report =
        shorthop_transfer::check(b"code,short_url,url\nq,https://a.example/go/q,example.net\n");
    assert!(report.unwrap().to_string().contains("1 a path before its code"));
}

async fn one_domain_can_take_all(db: TestDatabase) {
    let it = Instance::on(db).await;
    it.account("shop", Tier::Free, &["a.example", "b.example"]).await;
    let file = "short_url,url\nb.example/one,example.net/1\ntwo,example.net/2\n,example.net/3\n";
    let to = async |host| it.importer().domain(host).run(it.file(file)).await;
    assert!(
        to("c.example").await.unwrap_err().to_string().contains("not one of the short domains")
    );
    for (host, expected) in
        [("A.example", [3, 0, 0]), ("a.example", [0, 3, 0]), ("hop.example.org", [3, 0, 0])]
    {
        assert_eq!(counts(&to(host).await.unwrap()), expected);
    }
    assert_eq!(ends(&it, ["a.example/one", "a.example/two", "one", "b.example/one"]).await, "121-");
    assert_eq!(it.export(Format::Csv).await.matches("https://a.example/").count(), 3);
}

const SPELLINGS: [&str; 6] = [
    "a.example/aB",
    "a.example/Ab",
    "a.example/ab",
    "a.example/AB",
    "a.example/Pw",
    "a.example/pW",
];

async fn each_spelling_of_a_code_is_a_link_of_its_own(db: TestDatabase) {
    let it = Instance::on(db).await;
    let owner = it.account("shop", Tier::Free, &["a.example"]).await;
    let file = "short_url,url,password\na.example/aB,example.net/1,\na.example/Ab,example.net/2,\n\
        a.example/ab,example.net/2,\na.example/aB,example.net/1,\n\
        a.example/Pw,example.net/3,\na.example/pW,example.net/4,x\n";
    assert_eq!(counts(&it.import(file).await), [4, 1, 1]);
    assert_eq!(counts(&it.import(file).await), [0, 5, 1]);
    assert_eq!(ends(&it, SPELLINGS).await, "122-3-");
    let new = NewLink::to("example.net/5").domain("a.example").alias("AB");
    assert_eq!(it.shortener.shorten(&owner, new).await.unwrap_err().code(), ErrorCode::AliasTaken);

    let (caller, mut search) = (Caller::operator(), LinkSearch::default());
    for code in ["aB", "Ab", "ab"] {
        search.text = format!("https://a.example/{code}");
        let found = it.shortener.operator(&caller).unwrap().links(&search).await.unwrap().links;
        assert_eq!((&*found[0].code, found.len()), (code, 3));
    }

    // An erased link leads to about:blank.
    it.shortener.operator(&caller).unwrap().erase("a.example/aB", None).await.unwrap();
    let (export, other) =
        (it.export(Format::JsonLines).await, Instance::on(TestDatabase::sqlite()).await);
    assert_eq!(counts(&other.import(&export).await), [4, 0, 0]);
    assert_eq!(counts(&other.import(&export).await), [0, 4, 0]);
    assert_eq!([ends(&it, SPELLINGS).await, ends(&other, SPELLINGS).await], ["k22-3-"; 2]);
    assert_eq!(other.export(Format::JsonLines).await, export);
}

async fn a_later_spelling_needs_the_earlier_one_beside_it(db: TestDatabase) {
    let it = Instance::on(db).await;
    it.account("shop", Tier::Free, &["a.example"]).await;
    let [first, second, third] = [("aB", 1), ("Ab", 2), ("ab", 3)]
        .map(|(code, n)| format!("a.example/{code},example.net/{n}\n"));
    it.import(format!("short_url,url\n{first}")).await;
    assert_eq!(
        problems(&it.import(format!("short_url,url\n{second}")).await),
        [(Problem::CodeTaken, 1)]
    );
    assert_eq!(counts(&it.import(format!("short_url,url\n{second}{third}")).await), [0, 0, 2]);
    assert_eq!(ends(&it, SPELLINGS).await, "1111--");
    assert_eq!(counts(&it.import(format!("short_url,url\n{second}{first}")).await), [1, 1, 0]);
    assert_eq!(counts(&it.import(format!("short_url,url\n{third}")).await), [1, 0, 0]);
    assert_eq!(ends(&it, SPELLINGS).await, "123---");
}

async fn a_row_for_the_root_sets_the_domain_s_own_page(db: TestDatabase) {
    let it = Instance::on(db).await;
    let owner = it.account("shop", Tier::Free, &["a.example"]).await;
    let file = |url| {
        format!(
            r#"[{{"domain":"a.example","key":"_root","url":"{url}","shortLink":"https://a.example"}}]"#
        )
    };
    for option in [r#""expiresAt":"2098-01-01T00:00:00Z""#, r#""ios":"https://example.net/app""#] {
        let with_option = file("example.net/1").replace("}]", &format!(",{option}}}]"));
        assert_eq!(problems(&it.import(with_option).await), [(Problem::BadValue, 1)], "{option}");
    }
    let by_owner = it.importer().caller(&owner).run(it.file(file("example.net/1"))).await.unwrap();
    assert_eq!(counts(&by_owner), [0, 0, 1]);
    assert_eq!(counts(&it.import(it.rejects()).await), [1, 0, 0]);
    assert_eq!(counts(&it.import(file("example.net/1")).await), [0, 1, 0]);
    assert_eq!(problems(&it.import(file("example.net/2")).await), [(Problem::CodeTaken, 1)]);
    let root = it.shortener.own_domain(&owner, "a.example").unwrap().root;
    assert_eq!(
        (root.as_deref(), it.named("a.example/_root").await),
        (Some("https://example.net/1"), None)
    );
    assert!(
        it.verify(it.importer(), file("example.net/2")).await.contains("a.example/: it leads to")
    );
}
