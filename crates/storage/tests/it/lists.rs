//! Every way through an account's links gives what reading them all and sorting would.

use std::sync::Arc;

use shorthop_domain::{Actor, Agent, ApiKey, Cause, LinkState, Search, Tag, Tier};
use shorthop_storage::{
    AccountRecord, Charge, ClickKey, ClickRecord, Creation, Hold, LinkId, LinkQuery, LinkRecord,
    Store,
};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::rig::{draft, execute, link, open};

on_each_database!(
    every_filter_and_order_pages_through_exactly_its_links,
    the_order_of_clicks_follows_folds_transfers_and_programs_of_schema_1,
);

/// More than a tag may have and still be read whole.
const LINKS: i64 = 5200;

async fn account(store: &Store, name: &str) -> AccountRecord {
    let key = ApiKey::random(&mut rand::rng());
    store.create_account(name, Tier::Team, &key).await.unwrap();
    store.account_for(&key).await.unwrap().unwrap()
}

async fn click(store: &Store, counts: impl IntoIterator<Item = (LinkId, u64)>) {
    let key = |link| ClickKey { link, agent: Agent::Desktop, detail: None };
    let mut counts = counts.into_iter().map(|(link, clicks)| (key(link), clicks)).collect();
    store.append_clicks(ClickRecord::new(rand::random(), 1, &mut counts)).await.unwrap();
    store.fold_clicks().await.unwrap();
}

async fn walk(store: &Store, query: &LinkQuery, page: u32) -> Vec<LinkRecord> {
    let (mut links, mut after) = (Vec::new(), None);
    while let found = query.clone().run(store, after, page).await.unwrap()
        && let Some((last, _)) = found.last()
    {
        after = Some(*last);
        links.extend(found.into_iter().map(|(_, link)| link));
    }
    links
}

async fn fill(store: &Store, owner: &AccountRecord, count: i64) {
    let drafts = (0..count).map(|n| {
        let mut draft =
            draft(&format!("example.com/{}/{n}", if n % 7 == 0 { "käse" } else { "köln" }));
        let tags = [("large", n % 100 != 0), ("small", n % 50 == 0)];
        draft.labels.set_tags(tags.iter().filter(|it| it.1).map(|it| it.0)).unwrap();
        draft.expires_at = (n % 30 == 0).then(|| store.now());
        draft
    });
    let owner = Some(Arc::new(owner.clone()));
    store.create(Creation::new(drafts.collect(), owner, Charge::Free)).await.unwrap();
}

async fn every_filter_and_order_pages_through_exactly_its_links(db: TestDatabase) {
    let (store, _) = open(&db).await;
    let (me, other) = (account(&store, "me").await, account(&store, "other").await);
    fill(&store, &me, LINKS).await;
    fill(&store, &other, 60).await;
    let ids = Vec::from_iter((1..=LINKS + 60).map(LinkId));
    click(&store, ids.iter().filter(|id| id.0 % 3 > 0).map(|&id| (id, id.0 as u64 % 11))).await;
    let held = |step, cause| ids.iter().step_by(step).map(move |&id| Hold::new(id, cause, ""));
    store
        .hold_all(held(40, Cause::Operator).chain(held(90, Cause::Owner)).collect())
        .await
        .unwrap();
    let all = store.links(&ids).await.unwrap();

    let orders = [(Some(me.id), false), (Some(me.id), true), (None, false)];
    let filters = [
        (None, None, None),
        (Some("LARGE"), None, None),
        (Some("small"), None, None),
        (Some("large"), Some(LinkState::Expired), None),
        (Some("small"), Some(LinkState::Active), Some("KÄSE")),
        (None, Some(LinkState::Disabled), None),
        (None, None, Some("käse/7")),
    ];
    for ((account, by_clicks), (tag, state, text)) in itertools::iproduct!(orders, filters) {
        let query = LinkQuery {
            account,
            by_clicks,
            state,
            without_deleted: account.is_some(),
            tag: tag.map(|name| Tag::parse(name).unwrap()),
            search: text.map(Search::new),
            ..LinkQuery::default()
        };
        let path = text.map(|text| text.to_lowercase().replace('ä', "%C3%A4"));
        let mut expected: Vec<_> = (all.iter())
            .filter(|it| account.is_none() || (it.account == account && it.id.0 % 90 != 1))
            .filter(|it| {
                tag.is_none_or(|tag| it.labels.tags.iter().any(|it| it.key() == tag.to_lowercase()))
            })
            .filter(|it| state.is_none_or(|state| it.state(store.now()) == state))
            .filter(|it| path.as_ref().is_none_or(|path| it.url.contains(path)))
            .collect();
        expected
            .sort_by_key(|it| std::cmp::Reverse((if by_clicks { it.clicks } else { 0 }, it.id)));
        let page = expected.len() as u32 / 4 + 1;
        assert!(expected.len() > 4, "{query:?}");
        assert!(walk(&store, &query, page).await.iter().eq(expected), "{query:?}");
    }
}

async fn the_order_of_clicks_follows_folds_transfers_and_programs_of_schema_1(db: TestDatabase) {
    let (store, _) = open(&db).await;
    let (me, other) = (account(&store, "me").await, account(&store, "other").await);
    let order = async |owner: &AccountRecord| {
        let query = LinkQuery { account: Some(owner.id), by_clicks: true, ..LinkQuery::default() };
        Vec::from_iter(walk(&store, &query, 9).await.into_iter().map(|link| link.code)).join(" ")
    };
    let [a, b] = [link(&store, "a").await.id, link(&store, "b").await.id];
    click(&store, [(a, 5)]).await;
    let editor = store.editor(Some(Actor::Operator));
    editor.transfer(&[a, b], &me).await.unwrap();
    assert_eq!(order(&me).await, "a b");
    click(&store, [(b, 3)]).await;
    click(&store, [(b, 3)]).await;
    assert_eq!(order(&me).await, "b a");

    execute(
        &db,
        "INSERT INTO links (id, code, code_key, url, host_key, account_id, created_at)
            VALUES (9, 'old', 'old', 'https://example.com/', 'com.example.', 1, 0);
         INSERT INTO click_totals VALUES (9, 7, 0)",
    );
    editor.transfer(&[b], &other).await.unwrap();
    assert_eq!([order(&me).await, order(&other).await], ["old a", "b"]);
}
