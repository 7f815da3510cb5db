//! What stands beside a link's destination: its options, and its further hosts.

use std::convert::Infallible;

use shorthop_domain::{Actor, Cause, Destination, LinkState};
use shorthop_storage::dump::Extent;
use shorthop_storage::{LinkRecord, Revision};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::rig::{aliased, execute, link, links, open};

on_each_database!(
    options_of_a_newer_version_close_that_link_alone_and_are_never_dropped,
    a_walk_meets_a_link_under_each_of_its_hosts,
    the_history_names_who_made_an_edit,
);

async fn options_of_a_newer_version_close_that_link_alone_and_are_never_dropped(db: TestDatabase) {
    let (store, _) = open(&db).await;
    let (later, _) = (link(&store, "later").await, link(&store, "plain").await);
    execute(&db, r#"UPDATE links SET options = '{"1":{"unheard_of":1}}' WHERE code = 'later'"#);

    let mut targets = store.targets(vec!["later".into(), "plain".into()]).await.unwrap();
    targets.sort_by_key(|target| target.id);
    assert_eq!(Vec::from_iter(targets.iter().map(|target| target.held)), [true, false]);
    assert_eq!(store.links(&[later.id]).await.unwrap()[0].state(store.now()), LinkState::Disabled);

    let keep = |link: &LinkRecord| Ok::<_, Infallible>(Revision::of(link));
    let edit = store.editor(Some(Actor::Operator)).revise(later.id, keep).await.unwrap_err();
    let (pages, _unread) = tokio::sync::mpsc::channel(8);
    let export = store.dump(Extent::Everything, pages).await.unwrap_err();
    for error in [edit, export] {
        assert!(error.to_string().contains("later: it has options that only a newer"), "{error}");
    }
}

async fn a_walk_meets_a_link_under_each_of_its_hosts(db: TestDatabase) {
    let (store, _) = open(&db).await;
    let drafts = [aliased("a.example", "first"), aliased("b.example", "second")];
    let [first, second] = [0, 1].map({
        let made = links(&store, drafts).await;
        move |at| made[at].id
    });
    execute(&db, &format!("INSERT INTO link_hosts VALUES ({}, 'example.b.')", first.0));

    let groups = store.scan_hosts(None).next().await.unwrap().unwrap();
    assert_eq!(
        groups,
        [("a.example".into(), vec![first]), ("b.example".into(), vec![first, second])]
    );
    let groups = store.scan_hosts(Some("b.example")).next().await.unwrap().unwrap();
    assert_eq!(groups, [("b.example".into(), vec![first, second])]);
}

async fn the_history_names_who_made_an_edit(db: TestDatabase) {
    let (store, _) = open(&db).await;
    let id = link(&store, "menu").await.id;
    let actors =
        [Actor::Owner("shop".into()), Actor::Admin("night: shift".into()), Actor::Operator];
    for (number, actor) in actors.iter().enumerate() {
        let destination = Destination::parse(&format!("example.com/{number}")).ok();
        let repoint =
            |link: &LinkRecord| Ok::<_, Infallible>(Revision { destination, ..Revision::of(link) });
        store.editor(Some(actor.clone())).revise(id, repoint).await.unwrap();
    }
    let history = store.history(id).await.unwrap().into_iter();
    let causes = [Cause::Owner, Cause::Operator, Cause::Operator];
    assert_eq!(
        Vec::from_iter(history.map(|event| (event.actor.unwrap(), event.cause))),
        Vec::from_iter(actors.into_iter().zip(causes))
    );
}
