//! Creating links from several nodes at once.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::join_all;
use shorthop_domain::{ApiKey, Quota, Tier};
use shorthop_storage::{Charge, Creation, Error, Outcome};
use shorthop_testkit::{TestDatabase, eventually_async, on_each_database};

use crate::rig::{aliased, anonymous, draft, execute, links, open};

on_each_database!(
    a_race_for_one_url_makes_one_link,
    a_race_for_one_alias_has_one_winner,
    a_race_for_the_last_of_a_quota_overdraws_nothing,
    a_bad_row_fails_alone,
    a_taken_random_code_is_drawn_again,
    a_write_outlives_its_caller,
    the_longest_url_is_stored_and_found_again,
);

/// Sends 40 creations at once, half to each of two nodes.
async fn race(db: &TestDatabase, creation: impl Fn(usize) -> Creation) -> Vec<Outcome> {
    let nodes = [open(db).await.0, open(db).await.0];
    let results = join_all((0..40).map(|n| nodes[n % 2].create(creation(n)))).await;
    results.into_iter().flat_map(Result::unwrap).collect()
}

fn created(outcomes: &[Outcome]) -> usize {
    outcomes.iter().filter(|outcome| matches!(outcome, Outcome::Created(_))).count()
}

async fn a_race_for_one_url_makes_one_link(db: TestDatabase) {
    let outcomes = race(&db, |_| anonymous([draft("example.com/tickets")])).await;
    let codes = outcomes.iter().map(|outcome| match outcome {
        Outcome::Created(link) | Outcome::Existing(link) => &link.code,
        other => panic!("{other:?}"),
    });
    assert_eq!((created(&outcomes), codes.collect::<HashSet<_>>().len()), (1, 1));
}

async fn a_race_for_one_alias_has_one_winner(db: TestDatabase) {
    let wanted = |n| aliased(&format!("example.com/{n}"), ["sale", "SALE", "Sale"][n % 3]);
    let outcomes = race(&db, |n| anonymous([wanted(n)])).await;
    let taken = outcomes.iter().filter(|outcome| **outcome == Outcome::AliasTaken).count();
    assert_eq!((created(&outcomes), taken), (1, 39));
}

async fn a_race_for_the_last_of_a_quota_overdraws_nothing(db: TestDatabase) {
    let (store, key) = (open(&db).await.0, ApiKey::random(&mut rand::rng()));
    store.create_account("shop", Tier::Free, &key).await.unwrap();
    let account = store.account_for(&key).await.unwrap().map(Arc::new);
    let quota = Quota::daily(7, store.now());

    let wanted = |n| vec![draft(&format!("example.com/{n}"))];
    let outcomes =
        race(&db, |n| Creation::new(wanted(n), account.clone(), Charge::PerNewLink(quota))).await;
    assert_eq!(created(&outcomes), 7);
    assert_eq!(store.account_for(&key).await.unwrap().unwrap().remaining(quota), 0);
}

/// Has the database run `sqlite` or `postgres` in place of inserting a link that meets `condition`.
fn on_insert(db: &TestDatabase, condition: &str, sqlite: &str, postgres: &str) {
    let trigger =
        format!("CREATE TRIGGER fault BEFORE INSERT ON links FOR EACH ROW WHEN ({condition})");
    let statements = match db.port() {
        None => format!("{trigger} BEGIN SELECT {sqlite}; END"),
        Some(_) => format!(
            "CREATE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {postgres}; END $$; \
             {trigger} EXECUTE FUNCTION fault()"
        ),
    };
    execute(db, &statements);
}

async fn a_bad_row_fails_alone(db: TestDatabase) {
    let (store, _) = open(&db).await;
    on_insert(&db, "NEW.url LIKE '%/13'", "RAISE(ABORT, 'unlucky')", "RAISE 'unlucky'");

    let creations = (0..30).map(|n| store.create(anonymous([draft(&format!("example.com/{n}"))])));
    let mut results = join_all(creations).await;
    assert!(matches!(results.remove(13), Err(Error::Query(cause)) if cause.contains("unlucky")));
    assert_eq!(created(&results.into_iter().flat_map(Result::unwrap).collect::<Vec<_>>()), 29);
    assert_eq!(store.list_links(None, "", None, 100).await.unwrap().len(), 29);
}

async fn a_taken_random_code_is_drawn_again(db: TestDatabase) {
    let (store, _) = open(&db).await;
    // As if every code of five characters were taken.
    on_insert(&db, "length(NEW.code) = 5", "RAISE(IGNORE)", "RETURN NULL");
    assert_eq!(links(&store, [draft("example.com")]).await[0].code.len(), 6);
}

async fn a_write_outlives_its_caller(db: TestDatabase) {
    let (store, _) = open(&db).await;
    store.create(anonymous([aliased("example.com", "left")])).now_or_never();
    eventually_async("the abandoned link", async || {
        store.list_links(None, "left", None, 1).await.unwrap().len() == 1
    })
    .await;
}

async fn the_longest_url_is_stored_and_found_again(db: TestDatabase) {
    let (store, _) = open(&db).await;
    // Varied, so that it would not fit an index even when compressed.
    let path: String = ('\u{4e00}'..).take(4096 - 20).collect();
    let long = draft(&format!("https://example.com/{path}"));
    let link = links(&store, [long.clone()]).await.remove(0);
    assert_eq!(store.create(anonymous([long])).await.unwrap(), [Outcome::Existing(link)]);
}
