//! Finding, holding and releasing waves.

use shorthop_blocklist::tenant_domain;
use shorthop_domain::Cause::{Operator, Wave};
use shorthop_domain::RuleKind::Allow;
use shorthop_service::{Caller, JobOptions, NewLink, Watcher};
use shorthop_storage::{Activity, Arrivals, SecondPass};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, DAY, HOUR, MINUTE, outcome, visitor};
use crate::sql::sql;

on_each_database!(
    a_wave_takes_a_hundred_links_from_three_clients_in_an_hour_on_any_nodes,
    established_shared_and_allowed_domains_are_no_waves,
    holding_spares_all_that_is_not_the_wave_and_releasing_only_lifts_its_own,
    unattended_a_wave_is_held_unless_the_operator_has_released_it,
    a_wave_that_is_over_takes_no_later_link_and_makes_way_for_the_next,
    a_wave_on_a_platform_spares_its_tenants,
    an_allow_releases_a_wave_and_its_undo_holds_it_again,
    erasing_one_link_hides_no_wave,
    a_few_links_after_one_person_s_list_are_not_held_unattended,
    a_second_pass_holds_what_the_first_missed_but_not_what_was_enabled,
    the_overview_counts_a_day_and_forgets_senders_after_an_hour,
);

/// Its salt is fixed, so that the same addresses always are as many senders.
pub(crate) async fn watched(db: &TestDatabase, auto_moderate: bool) -> (App, Watcher) {
    let app = App::built(db, |builder| builder.limits(None)).await;
    sql(db, "UPDATE counters SET value = 1 WHERE name = 'sender_salt'");
    app.record_arrivals().await.unwrap();
    let mut options = JobOptions::default();
    options.auto_moderate = auto_moderate;
    let watcher = Watcher::new(&app, &options);
    (app, watcher)
}

/// The codes of so many new links to `host`, from the client with this number.
pub(crate) async fn send(app: &App, client: u8, host: &str, links: usize) -> Vec<String> {
    let urls = Vec::from_iter((0..links).map(|_| format!("{host}/{}", rand::random::<u64>())));
    let made = app.shorten_all(&Caller::anonymous([192, 0, 2, client].into()), &urls).await;
    made.unwrap().value.into_iter().map(|made| made.unwrap().link.code).collect()
}

pub(crate) async fn flood(app: &App, host: &str, links_each: usize) -> Vec<String> {
    let mut codes = Vec::new();
    for client in 1..=4 {
        codes.extend(send(app, client, host, links_each).await);
    }
    codes
}

async fn waves(app: &App, watcher: &mut Watcher) -> Vec<String> {
    watcher.catch_up().await.unwrap();
    let waves = app.operator().waves(100).await.unwrap();
    waves.iter().map(|it| format!("{} {} {}", it.domain, it.links, it.state())).collect()
}

async fn set_held(app: &App, domain: &str, held: bool) -> u64 {
    app.operator().set_waves_held(&[domain], held).await.unwrap()[0].links
}

async fn a_wave_takes_a_hundred_links_from_three_clients_in_an_hour_on_any_nodes(db: TestDatabase) {
    let (app, mut watcher) = watched(&db, false).await;
    let other = app.another_node().await;
    other.record_arrivals().await.unwrap();
    flood(&app, "slow.example", 24).await;
    app.clock.advance(HOUR);
    flood(&app, "slow.example", 24).await;
    for node in [&app, &other] {
        send(node, 1, "pair.example", 100).await;
        send(node, 2, "pair.example", 100).await;
    }
    for (node, client, host) in
        [(&app, 1, "a.x.github.io"), (&other, 2, "b.x.github.io"), (&app, 3, "x.github.io")]
    {
        send(node, client, host, 33).await;
    }
    send(&app, 4, "y.github.io", 1).await;
    app.link_for(&app.customer("shop").await, NewLink::to("x.github.io/own")).await;
    assert_eq!(waves(&app, &mut watcher).await, [""; 0]);

    let mut watcher = Watcher::new(&other, &JobOptions::default());
    other.code("x.github.io/last").await;
    assert_eq!(waves(&app, &mut watcher).await, ["x.github.io 100 open"]);
    send(&app, 1, "x.github.io", 5).await;
    assert_eq!(waves(&app, &mut watcher).await, ["x.github.io 105 open"]);
}

async fn established_shared_and_allowed_domains_are_no_waves(db: TestDatabase) {
    let (app, mut watcher) = watched(&db, true).await;
    send(&app, 1, "www.news.example", 100).await;
    app.operator().add_rule(Allow, "friend.example").await.unwrap();
    app.clock.advance(DAY + 1);
    for host in ["news.example", "docs.google.com", "www.friend.example"] {
        flood(&app, host, 25).await;
    }
    assert_eq!(waves(&app, &mut watcher).await, [""; 0]);
    let last = app.code("news.example/one-more").await;
    assert_eq!(waves(&app, &mut watcher).await, ["news.example 101 held"]);

    assert_eq!(app.operator().add_rule(Allow, "news.example").await.unwrap().restored, 101);
    assert_eq!(app.held_by(&last).await, []);
    assert_eq!(app.try_url("news.example/again").await, "new");
    assert_eq!(waves(&app, &mut watcher).await, [""; 0]);
}

async fn holding_spares_all_that_is_not_the_wave_and_releasing_only_lifts_its_own(
    db: TestDatabase,
) {
    let (app, mut watcher) = watched(&db, false).await;
    let shop = app.customer("shop").await;
    let earlier = app.code("victim.example/earlier").await;
    app.operator().add_rule(Allow, "help.victim.example").await.unwrap();
    app.clock.advance(MINUTE);
    let mut codes = Vec::new();
    for _ in 0..3 {
        codes.extend(flood(&app, "www.victim.example", 100).await);
    }
    let owned = app.link_for(&shop, NewLink::to("victim.example/owned")).await.code;
    let beside = [app.code("victim.example.org").await, app.code("help.victim.example").await];
    assert_eq!(waves(&app, &mut watcher).await, ["victim.example 1200 open"]);
    let with_a_typo =
        app.operator().set_waves_held(&["victim.example", "typo.example"], true).await;
    assert_eq!((outcome(with_a_typo), app.held_by(&codes[0]).await), ("not_found", vec![]));

    assert_eq!(set_held(&app, "https://WWW.victim.example/x", true).await, 1200);
    for code in [&earlier, &owned].into_iter().chain(&beside) {
        assert_eq!(app.held_by(code).await, [], "{code}");
    }
    assert_eq!(app.try_url("new.victim.example").await, "unsafe_destination");
    assert_eq!(app.try_url("victim.example/earlier").await, "existing");
    assert_eq!(app.try_url("help.victim.example/new").await, "new");
    assert_eq!(app.attempt(&shop, NewLink::to("victim.example/more")).await, "new");

    app.operator().disable(&codes[0]).await.unwrap();
    assert_eq!(app.held_by(&codes[1199]).await, [Wave]);
    assert_eq!(set_held(&app, "victim.example", false).await, 1200);
    assert_eq!(
        (app.held_by(&codes[0]).await, app.held_by(&codes[1199]).await),
        (vec![Operator], vec![])
    );
    assert_eq!(app.try_url("new.victim.example").await, "new");
}

async fn unattended_a_wave_is_held_unless_the_operator_has_released_it(db: TestDatabase) {
    let (app, mut watcher) = watched(&db, true).await;
    let first = flood(&app, "prize.example", 25).await;
    assert_eq!(waves(&app, &mut watcher).await, ["prize.example 100 held"]);
    let detail = app.operator().link(&first[0]).await.unwrap();
    assert_eq!(detail.describe(&detail.history[0]), "disabled by a wave");

    set_held(&app, "prize.example", false).await;
    app.clock.advance(DAY - 2 * HOUR);
    flood(&app, "prize.example", 25).await;
    assert_eq!(waves(&app, &mut watcher).await, ["prize.example 200 released"]);
    app.clock.advance(2 * HOUR);
    flood(&app, "prize.example", 30).await;
    assert_eq!(waves(&app, &mut watcher).await, ["prize.example 120 held"]);
    assert_eq!(app.held_by(&first[0]).await, []);
}

async fn a_second_pass_holds_what_the_first_missed_but_not_what_was_enabled(db: TestDatabase) {
    let (app, mut watcher) = watched(&db, true).await;
    let codes = flood(&app, "prize.example", 25).await;
    watcher.catch_up().await.unwrap();
    app.operator().enable(&codes[0]).await.unwrap();
    sql(
        &db,
        &format!(
            "DELETE FROM holds WHERE link_id = (SELECT id FROM links WHERE code = '{}')",
            codes[1]
        ),
    );
    app.clock.advance(MINUTE);
    SecondPass::run_due(app.store(), tenant_domain).await.unwrap();
    assert_eq!((app.held_by(&codes[0]).await, app.held_by(&codes[1]).await), (vec![], vec![Wave]));
    assert_eq!(outcome(app.lookup(&visitor(), &codes[0]).await), "ok");
    assert_eq!(sql(&db, "SELECT count(*) FROM second_passes"), ["0"]);
}

async fn the_overview_counts_a_day_and_forgets_senders_after_an_hour(db: TestDatabase) {
    let (app, mut watcher) = watched(&db, false).await;
    send(&app, 1, "old.example", 9).await;
    app.clock.advance(DAY + 1);
    for (host, links) in
        [("old.example", 9), ("a.example", 3), ("b.example", 4), ("rare.example", 2), ("bit.ly", 3)]
    {
        send(&app, 1, host, links).await;
    }
    app.link_for(&app.customer("shop").await, NewLink::to("c.example")).await;
    watcher.catch_up().await.unwrap();
    app.clock.advance(HOUR + MINUTE);
    Arrivals::of(app.store()).forget_old().await.unwrap();
    Activity::of(app.store()).forget_old().await.unwrap();

    let overview = app.operator().overview().await.unwrap();
    let hours = Vec::from_iter(overview.hours.iter().map(|it| (it.keyless, it.keyed)));
    assert_eq!(hours, [[(0, 0); 22].as_slice(), &[(21, 1), (0, 0)]].concat());
    let domains = Vec::from_iter(overview.new_domains.iter().map(|it| (&*it.domain, it.links)));
    assert_eq!(domains, [("b.example", 4), ("a.example", 3)]);
    for (table, rows) in
        [("arrivals", "0"), ("recent_arrivals", "0"), ("domain_hours", "3"), ("link_hours", "1")]
    {
        assert_eq!(sql(&db, &format!("SELECT count(*) FROM {table}")), [rows], "{table}");
    }
}

async fn a_wave_that_is_over_takes_no_later_link_and_makes_way_for_the_next(db: TestDatabase) {
    let (app, mut watcher) = watched(&db, false).await;
    flood(&app, "victim.example", 25).await;
    flood(&app, "again.example", 25).await;
    watcher.catch_up().await.unwrap();
    let mut later = Vec::new();
    for _ in 0..3 {
        app.clock.advance(HOUR + MINUTE);
        later.extend(send(&app, 9, "victim.example", 1).await);
        watcher.catch_up().await.unwrap();
    }
    flood(&app, "again.example", 30).await;
    assert_eq!(
        waves(&app, &mut watcher).await,
        ["again.example 120 open", "victim.example 100 open"]
    );
    assert_eq!(set_held(&app, "victim.example", true).await, 100);
    assert_eq!(app.held_by(&later[0]).await, []);
}

async fn a_wave_on_a_platform_spares_its_tenants(db: TestDatabase) {
    let (app, mut watcher) = watched(&db, true).await;
    flood(&app, "railway.app", 25).await;
    let tenant = app.code("someone.up.railway.app").await;
    assert_eq!(waves(&app, &mut watcher).await, ["railway.app 100 held"]);
    assert_eq!(app.held_by(&tenant).await, []);
    assert_eq!(app.try_url("other.up.railway.app").await, "new");
    assert_eq!(app.try_url("www.railway.app").await, "unsafe_destination");
}

async fn an_allow_releases_a_wave_and_its_undo_holds_it_again(db: TestDatabase) {
    let (app, mut watcher) = watched(&db, true).await;
    let (operator, codes) = (app.operator(), flood(&app, "prize.example", 25).await);
    watcher.catch_up().await.unwrap();
    let allow = || operator.to_add_rules(Allow.into(), &["prize.example"]).unwrap();
    let undo = operator.carry_out(allow()).await.unwrap().undo.unwrap();
    operator.carry_out(undo).await.unwrap();
    assert_eq!(waves(&app, &mut watcher).await, ["prize.example 100 held"]);
    assert_eq!(app.held_by(&codes[0]).await, [Wave]);

    operator.carry_out(allow()).await.unwrap();
    operator.remove_rule(Allow, "prize.example").await.unwrap();
    assert_eq!(waves(&app, &mut watcher).await, ["prize.example 100 released"]);
    assert_eq!(set_held(&app, "prize.example", true).await, 100);
}

async fn erasing_one_link_hides_no_wave(db: TestDatabase) {
    let (app, mut watcher) = watched(&db, false).await;
    let codes = flood(&app, "prize.example", 24).await;
    watcher.catch_up().await.unwrap();
    app.operator().erase(&codes[0], None).await.unwrap();
    flood(&app, "prize.example", 1).await;
    assert_eq!(waves(&app, &mut watcher).await, ["prize.example 100 open"]);
}

async fn a_few_links_after_one_person_s_list_are_not_held_unattended(db: TestDatabase) {
    let (app, mut watcher) = watched(&db, true).await;
    let list = send(&app, 1, "shop.example", 100).await;
    app.clock.advance(MINUTE);
    send(&app, 2, "shop.example", 1).await;
    send(&app, 3, "shop.example", 23).await;
    assert_eq!(waves(&app, &mut watcher).await, ["shop.example 24 open"]);
    send(&app, 3, "shop.example", 1).await;
    assert_eq!(waves(&app, &mut watcher).await, ["shop.example 25 held"]);
    assert_eq!(app.held_by(&list[99]).await, []);
}
