//! Titles and tags on links, and an account's tags as a whole.

use futures_util::future::join_all;
use shorthop_service::views::Link;
use shorthop_service::{Caller, LinkChange, NewLink};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, fresh, outcome, visitor};

on_each_database!(
    labels_are_seen_by_the_owner_and_the_operator_alone,
    labels_are_no_part_of_a_links_identity,
    an_edit_changes_only_the_labels_that_it_names,
    an_account_keeps_a_tags_first_spelling_while_a_link_has_it,
    tags_are_renamed_merged_and_removed_within_one_account,
    a_tag_of_more_links_than_one_step_takes_is_merged_whole,
    nodes_that_add_and_remove_the_same_tags_at_once_agree,
    tags_come_a_thousand_to_a_page,
);

/// `title [tag tag]`, or `hidden`.
pub(crate) fn labels(link: &Link) -> String {
    let Some(labels) = &link.labels else { return "hidden".to_owned() };
    format!("{} [{}]", labels.title.as_deref().unwrap_or("-"), labels.tags.join(" "))
}

/// `name:links` for each tag.
pub(crate) async fn tags(app: &App, caller: &Caller) -> String {
    let tags = app.tags(caller, "").await.unwrap().value.tags;
    Vec::from_iter(tags.iter().map(|tag| format!("{}:{}", tag.name, tag.links))).join(" ")
}

async fn edit(app: &App, owner: &Caller, code: &str, set: impl FnOnce(&mut LinkChange)) -> String {
    let mut change = LinkChange::default();
    set(&mut change);
    labels(&app.edit_link(owner, code, &change).await.unwrap().value)
}

fn names(text: &str) -> Option<Vec<String>> {
    Some(text.split_whitespace().map(Into::into).collect())
}

async fn labels_are_seen_by_the_owner_and_the_operator_alone(db: TestDatabase) {
    let app = App::new(&db).await;
    let (me, other) = (app.customer("me").await, app.customer("other").await);
    let made = app.link_for(&me, fresh().title(" Flyer ").tags(["b", "A", "B"])).await;
    assert_eq!(labels(&made), "Flyer [b A]");
    for (caller, expected) in [
        (me, "Flyer [b A]"),
        (Caller::operator(), "Flyer [b A]"),
        (other, "hidden"),
        (visitor(), "hidden"),
    ] {
        assert_eq!(labels(&app.lookup(&caller, &made.code).await.unwrap().value), expected);
    }

    let keyless = app.link_for(&visitor(), fresh().title("x".repeat(999)).tags([""])).await;
    assert_eq!(labels(&app.operator().link(&keyless.code).await.unwrap().link), "- []");
    assert_eq!(outcome(app.tags(&visitor(), "").await), "invalid_key");
}

async fn labels_are_no_part_of_a_links_identity(db: TestDatabase) {
    let app = App::new(&db).await;
    let me = app.customer("me").await;
    for wanted in [NewLink::to("example.com/a"), NewLink::to("example.com/b").alias("bee")] {
        let first = app.link_for(&me, wanted.clone().title("First").tags(["one"])).await;
        edit(&app, &me, &first.code, |it| it.title = Some("Edited".into())).await;
        let again = app.shorten(&me, wanted.title("Other").tags(["two"])).await.unwrap().value;
        assert_eq!((again.created, &again.link.code), (false, &first.code));
        assert_eq!(labels(&again.link), "Edited [one]");
    }
    assert_eq!(tags(&app, &me).await, "one:2");
}

async fn an_edit_changes_only_the_labels_that_it_names(db: TestDatabase) {
    let app = App::new(&db).await;
    let me = app.customer("me").await;
    let code = app.link_for(&me, fresh().title("Menu").tags(["a", "b"])).await.code;
    assert_eq!(edit(&app, &me, &code, |it| it.url = Some("a.example".into())).await, "Menu [a b]");
    assert_eq!(edit(&app, &me, &code, |it| it.tags = names("c A")).await, "Menu [c a]");
    assert_eq!(edit(&app, &me, &code, |it| it.tags = names("C A")).await, "Menu [c a]");
    assert_eq!(edit(&app, &me, &code, |it| it.title = Some(String::new())).await, "- [c a]");

    let mut half_bad = LinkChange::default();
    (half_bad.title, half_bad.tags) = (Some("Kept out".into()), Some(vec![" ".into()]));
    assert_eq!(outcome(app.edit_link(&me, &code, &half_bad).await), "invalid_parameter");

    let detail = app.operator().link(&code).await.unwrap();
    let history =
        detail.history[1..].iter().map(|it| format!("{}: {}", detail.describe(it), it.detail));
    assert_eq!(
        history.collect::<Vec<_>>(),
        ["relabelled by its owner: tags c, a", "relabelled by its owner: no title"]
    );
}

async fn an_account_keeps_a_tags_first_spelling_while_a_link_has_it(db: TestDatabase) {
    let app = App::new(&db).await;
    let (me, other) = (app.customer("me").await, app.customer("other").await);
    let first = app.link_for(&me, fresh().tags(["Été"])).await;
    let second = app.link_for(&me, fresh().tags(["zoo", "ÉTÉ"])).await;
    assert_eq!(labels(&second), "- [zoo Été]");
    assert_eq!(labels(&app.link_for(&other, fresh().tags(["été"])).await), "- [été]");

    edit(&app, &me, &first.code, |it| it.tags = names("")).await;
    edit(&app, &me, &second.code, |it| it.tags = names("zoo")).await;
    assert_eq!(labels(&app.link_for(&me, fresh().tags(["ÉTÉ"])).await), "- [ÉTÉ]");

    app.delete_link(&me, &second.code).await.unwrap();
    assert_eq!(tags(&app, &me).await, "ÉTÉ:1");
}

async fn tags_are_renamed_merged_and_removed_within_one_account(db: TestDatabase) {
    let app = App::new(&db).await;
    let (me, other) = (app.customer("me").await, app.customer("other").await);
    app.link_for(&me, fresh().alias("both").tags(["old", "x", "new"])).await;
    app.link_for(&me, fresh().alias("one").tags(["old", "x"])).await;
    app.link_for(&other, fresh().tags(["old", "x"])).await;
    let of = async |code| labels(&app.own_link(&me, code).await.unwrap().value);

    app.rename_tag(&me, "OLD", " Old ").await.unwrap();
    assert_eq!(tags(&app, &me).await, "new:1 Old:2 x:2");
    assert_eq!(app.rename_tag(&me, "old", "NEW").await.unwrap().value.links, 2);
    assert_eq!([of("both").await, of("one").await], ["- [x NEW]", "- [NEW x]"]);
    app.remove_tag(&me, "X").await.unwrap();
    assert_eq!([tags(&app, &me).await, tags(&app, &other).await], ["NEW:2", "old:1 x:1"]);

    assert_eq!(outcome(app.remove_tag(&me, "x").await), "not_found");
    assert_eq!(outcome(app.rename_tag(&me, "a\0", "y").await), "not_found");
    assert_eq!(outcome(app.rename_tag(&me, "new", "").await), "invalid_parameter");
}

async fn a_tag_of_more_links_than_one_step_takes_is_merged_whole(db: TestDatabase) {
    let app = App::new(&db).await;
    let me = Caller::operator();
    for round in 0..21 {
        let tags = if round % 10 == 0 { &["many", "few"][..] } else { &["many"] };
        join_all((0..100).map(|_| app.link_for(&me, fresh().tags(tags.iter().copied())))).await;
    }
    assert_eq!(tags(&app, &me).await, "few:300 many:2100");
    app.rename_tag(&me, "many", "few").await.unwrap();
    assert_eq!(tags(&app, &me).await, "few:2100");
    app.remove_tag(&me, "few").await.unwrap();
    assert_eq!(tags(&app, &me).await, "");
}

async fn nodes_that_add_and_remove_the_same_tags_at_once_agree(db: TestDatabase) {
    let app = App::new(&db).await;
    let (twin, me) = (app.another_node().await, Caller::operator());
    for _ in 0..10 {
        let (one, other, _) = tokio::join!(
            app.shorten(&me, fresh().tags(["a", "b", "doomed"])),
            twin.shorten(&me, fresh().tags(["DOOMED", "B", "A"])),
            twin.remove_tag(&me, "doomed"),
        );
        assert_eq!([outcome(one), outcome(other)], ["ok"; 2]);
    }
    assert!(tags(&app, &me).await.to_lowercase().starts_with("a:20 b:20"));
}

async fn tags_come_a_thousand_to_a_page(db: TestDatabase) {
    let app = App::new(&db).await;
    let me = Caller::operator();
    let names: Vec<String> = (0..1001).map(|number| format!("é{number:04}")).collect();
    join_all(names.chunks(20).map(|tags| app.link_for(&me, fresh().tags(tags)))).await;

    let first = app.tags(&me, "").await.unwrap().value;
    let last = app.tags(&me, &first.next_cursor.unwrap()).await.unwrap().value;
    assert_eq!((first.tags.len(), last.next_cursor), (1000, None));
    assert!(first.tags.iter().chain(&last.tags).map(|tag| &tag.name).eq(&names));
    for cursor in ["x", "00", "ff"] {
        assert_eq!(outcome(app.tags(&me, cursor).await), "invalid_parameter");
    }
}
