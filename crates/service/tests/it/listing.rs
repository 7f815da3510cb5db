//! Paging through and searching an account's links.

use shorthop_service::views::LinkPage;
use shorthop_service::{Caller, Error, LinkSearch, NewLink};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, fresh, new_urls, outcome};

on_each_database!(
    cursors_meet_each_link_once_while_more_are_made,
    a_page_has_fifty_links_and_never_over_two_hundred,
    a_search_takes_its_text_literally_and_as_people_type_it,
    a_search_reads_titles_and_every_script,
    the_exact_code_comes_first_and_only_once,
);

async fn page(
    app: &App,
    owner: &Caller,
    describe: impl FnOnce(&mut LinkSearch),
) -> Result<LinkPage, Error> {
    let mut search = LinkSearch::default();
    describe(&mut search);
    Ok(app.own_links(owner, &search).await?.value)
}

fn codes(page: &LinkPage) -> String {
    page.links.iter().map(|link| link.code.as_str()).collect::<Vec<_>>().join(" ")
}

async fn cursors_meet_each_link_once_while_more_are_made(db: TestDatabase) {
    let app = App::new(&db).await;
    let (me, neighbour) = (app.customer("me").await, app.customer("neighbour").await);
    for alias in ["one", "two", "three", "four", "five"] {
        app.link_for(&me, fresh().alias(alias)).await;
        app.link_for(&neighbour, fresh()).await;
    }
    app.delete_link(&me, "two").await.unwrap();
    app.operator().disable("four").await.unwrap();

    let first = page(&app, &me, |it| it.limit = Some(2)).await.unwrap();
    assert_eq!(codes(&first), "five four");
    app.link_for(&me, fresh()).await;
    let cursor = first.next_cursor.unwrap();
    let last = page(&app, &me, |it| (it.limit, it.cursor) = (Some(2), cursor)).await.unwrap();
    assert_eq!((codes(&last).as_str(), last.next_cursor), ("three one", None));
}

async fn a_page_has_fifty_links_and_never_over_two_hundred(db: TestDatabase) {
    let app = App::new(&db).await;
    let me = app.customer("me").await;
    for _ in 0..3 {
        app.shorten_all(&me, &new_urls(70)).await.unwrap();
    }
    for (limit, expected) in [(None, 50), (Some(1), 1), (Some(200), 200), (Some(201), 200)] {
        assert_eq!(page(&app, &me, |it| it.limit = limit).await.unwrap().links.len(), expected);
    }
    assert_eq!(outcome(page(&app, &me, |it| it.limit = Some(0)).await), "invalid_parameter");
}

async fn a_search_takes_its_text_literally_and_as_people_type_it(db: TestDatabase) {
    let app = App::new(&db).await;
    let me = app.customer("me").await;
    let links = [
        ("Spring", "example.com/Sale_2031"),
        ("autumn", "example.com/sale-2031?off=50%25!"),
        ("cheese", "käserei.example/bergkäse"),
    ];
    for (alias, url) in links {
        app.link_for(&me, NewLink::to(url).alias(alias)).await;
    }
    let searches = [
        ("SALE", "autumn Spring"),
        (" sprin ", "Spring"),
        ("sale_", "Spring"),
        ("50%", "autumn"),
        ("!", "autumn"),
        ("https://go.example.org/SPRING+", "Spring"),
        ("bergkäse", "cheese"),
        ("https://käserei.example/bergkäse", "cheese"),
        ("' OR 1=1 --", ""),
        ("\\", ""),
        ("a\0b", ""),
        (&"é".repeat(200), ""),
    ];
    for (text, expected) in searches {
        assert_eq!(
            codes(&page(&app, &me, |it| it.text = text.into()).await.unwrap()),
            expected,
            "{text}"
        );
    }
    assert_eq!(outcome(page(&app, &me, |it| it.text = "é".repeat(201)).await), "invalid_parameter");
}

async fn a_search_reads_titles_and_every_script(db: TestDatabase) {
    let app = App::new(&db).await;
    let me = app.customer("me").await;
    let links = [
        ("post", "example.org/wiki/Почта", ""),
        ("books", "bücher.example/O'Neil", "Éditions"),
        ("street", "example.org/?who=O'Neil", "Hauptstraße"),
    ];
    for (alias, url, title) in links {
        app.link_for(&me, NewLink::to(url).alias(alias).title(title)).await;
    }
    for (text, expected) in [
        ("почта", "post"),
        ("BÜCH", "books"),
        ("cher.ex", "books"),
        ("e\u{301}ditions", "books"),
        ("STRASSE", "street"),
        ("o'neil", "street books"),
    ] {
        let found = page(&app, &me, |it| it.text = text.into()).await.unwrap();
        assert_eq!(codes(&found), expected, "{text}");
    }
}

async fn the_exact_code_comes_first_and_only_once(db: TestDatabase) {
    let app = App::new(&db).await;
    let (me, neighbour) = (app.customer("me").await, app.customer("neighbour").await);
    for alias in ["presale", "Sale", "sale-2"] {
        app.link_for(&me, fresh().alias(alias).tags([alias])).await;
    }
    app.link_for(&neighbour, fresh().alias("resale")).await;
    let one_by_one = async |text: &str, sort: &str, tag: &str| {
        let (mut found, mut next) = (Vec::new(), Some(String::new()));
        while let Some(cursor) = next {
            let describe = |it: &mut LinkSearch| {
                [it.text, it.sort, it.tag] = [text, sort, tag].map(Into::into);
                (it.limit, it.cursor) = (Some(1), cursor);
            };
            let page = page(&app, &me, describe).await.unwrap();
            found.push(codes(&page));
            next = page.next_cursor;
        }
        found.join(" ")
    };
    for (text, sort) in [("SALE", ""), ("/sale", "newest"), ("go.example.org/sale", "clicks")] {
        assert_eq!(one_by_one(text, sort, "").await, "Sale sale-2 presale", "{text}");
    }
    assert_eq!(one_by_one("sale", "", "presale").await, "presale");
    assert_eq!(one_by_one("resale", "", "").await, "presale");
}
