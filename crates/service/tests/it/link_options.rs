//! No option lets a URL past a check, and a scheduled link shows nowhere.

use serde_json::{Value, json};
use shorthop_domain::{Agent, Cause, RuleKind, Tag, Tier};
use shorthop_service::input::{self, EditRequest, LinkRequest};
use shorthop_service::{Caller, LinkSearch, ManyChange, NewLink};
use shorthop_storage::{CapClaim, ClickKey, ClickRecord};
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::{App, HOUR, outcome, visitor};
use crate::reports::{checked, report};
use crate::sql::sql;

on_each_database!(
    a_block_or_a_feed_reaches_every_url_of_a_link_until_it_is_edited_away,
    a_report_follows_every_route_and_the_fallback_of_an_expired_link,
    neither_a_slow_route_nor_a_quick_edit_escapes_a_report_or_ends_its_hold,
    a_scheduled_link_is_unknown_to_strangers_and_repeats_safely,
    a_used_up_link_is_expired_and_not_handed_out_again,
    changing_options_keeps_the_hosts_that_a_check_found,
    many_links_are_changed_at_once_and_the_rest_are_named,
);

async fn team(app: &App) -> Caller {
    app.holder_of(&app.new_key("shop", Tier::Team).await).await
}

fn wanted(mut fields: Value) -> NewLink {
    let fields = fields.as_object_mut().unwrap();
    fields.entry("url").or_insert("http://good.example/".into());
    input::from_json::<LinkRequest>(fields.clone()).unwrap().into()
}

fn edit(fields: Value) -> EditRequest {
    input::from_json(fields.as_object().unwrap().clone()).unwrap()
}

/// A route to `url`, and a fallback.
fn leading_to(url: &str) -> [Value; 2] {
    [json!({ "routes": [{ "url": url, "percent": 1 }] }), json!({ "fallback_url": url })]
}

async fn a_block_or_a_feed_reaches_every_url_of_a_link_until_it_is_edited_away(db: TestDatabase) {
    let app = App::new(&db).await;
    let (shop, mut codes) = (team(&app).await, Vec::new());
    let urls = ["www.blocked.example/a", "pages.example/bad", "listed.example/"];
    for fields in urls.map(leading_to).concat() {
        codes.push(app.link_for(&shop, wanted(fields)).await.code);
    }
    let (plain, edited) = (app.link_for(&shop, wanted(json!({}))).await, &codes[0]);
    app.edit_own_link(&shop, edited, edit(json!({ "routes": null }))).await.unwrap();
    for subject in ["blocked.example", "https://pages.example/bad"] {
        app.operator().add_rule(RuleKind::Block, subject).await.unwrap();
    }
    let _jobs = app.jobs(&[&app.write_feed("listed.example")]).await;
    for (code, cause) in
        codes[1..].iter().zip([[Cause::Block; 3].as_slice(), &[Cause::Feed; 2]].concat())
    {
        app.becomes_held_by(code, &[cause]).await;
    }
    assert_eq!((app.held_by(edited).await, app.held_by(&plain.code).await), (vec![], vec![]));

    for (fields, field) in
        urls.map(leading_to).concat().into_iter().zip(["routes", "fallback_url"].repeat(3))
    {
        let made = app.shorten(&shop, wanted(fields.clone())).await.map(drop);
        let changed = app.edit_own_link(&shop, &plain.code, edit(fields)).await.map(drop);
        for error in [made, changed].map(Result::unwrap_err) {
            assert_eq!(
                (error.code().as_str(), error.refusal().field()),
                ("unsafe_destination", Some(field))
            );
        }
    }
    let by_operator =
        async |fields| app.operator().edit(&codes[1], edit(fields)).await.unwrap().held_by;
    assert_eq!(by_operator(json!({ "url": "other.example" })).await, [Cause::Block]);
    assert_eq!(by_operator(json!({ "fallback_url": null })).await, []);
}

async fn a_report_follows_every_route_and_the_fallback_of_an_expired_link(db: TestDatabase) {
    let app = App::new(&db).await;
    let (shop, _jobs) = (team(&app).await, app.jobs(&[&app.write_feed("phish.example")]).await);
    let [routed, mut lapsing] = leading_to("http://relay.example/");
    lapsing["expires_at"] = "2031-01-30T09:30:00Z".into();
    let routed = app.link_for(&shop, wanted(routed)).await.code;
    let lapsed = app.link_for(&shop, wanted(lapsing)).await.code;
    let honest =
        app.link_for(&shop, wanted(json!({ "fallback_url": "http://fine.example/" }))).await.code;
    app.web.redirect("http://relay.example/", "http://phish.example/");
    app.clock.advance(HOUR);
    assert_eq!(outcome(app.lookup(&visitor(), &lapsed).await), "not_found");
    let chain = app.expand(&visitor(), &format!("go.example.org/{lapsed}")).await.unwrap().value;
    assert_eq!(chain.final_url, "http://phish.example/");

    for code in [&routed, &lapsed] {
        report(&app, code).await;
        assert_eq!(checked(&app, code).await, "leads to phish.example, which is listed");
        assert_eq!(app.held_by(code).await, [Cause::Report]);
    }
    assert_eq!(app.try_url("http://good.example/").await, "new");
    assert_eq!(app.try_url("http://relay.example/").await, "unsafe_destination");
    report(&app, &honest).await;
    assert!(checked(&app, &honest).await.contains("; another of its URLs ends on fine.example"));
}

async fn neither_a_slow_route_nor_a_quick_edit_escapes_a_report_or_ends_its_hold(db: TestDatabase) {
    let app = App::new(&db).await;
    let shop = team(&app).await;
    app.operator().add_rule(RuleKind::Block, "phish.example").await.unwrap();
    app.web.redirect("http://relay.example/", "http://phish.example/");
    let routes =
        ["http://tarpit.example.net/", "http://relay.example/"].map(|url| json!({ "url": url }));
    let kept = app.link_for(&shop, wanted(json!({ "routes": routes }))).await.code;
    let cleaned = app.link_for(&shop, wanted(json!({ "routes": routes[1..] }))).await.code;
    for code in [&kept, &cleaned] {
        report(&app, code).await;
    }
    app.edit_own_link(&shop, &cleaned, edit(json!({ "routes": [] }))).await.unwrap();
    let _jobs = app.jobs(&[]).await;
    for code in [&kept, &cleaned] {
        app.becomes_held_by(code, &[Cause::Block]).await;
    }

    for (fields, held_by) in [
        (json!({ "fallback_url": "fine.example" }), &[Cause::Block][..]),
        (json!({ "url": "other.example" }), &[Cause::Block]),
        (json!({ "routes": routes[..1] }), &[]),
    ] {
        assert_eq!(app.operator().edit(&kept, edit(fields)).await.unwrap().held_by, held_by);
    }
    app.operator().add_rule(RuleKind::Block, "relay.example").await.unwrap();
    assert_eq!(app.operator().preview_erasure(&kept).await.unwrap().rules, ["relay.example"]);
}

async fn a_scheduled_link_is_unknown_to_strangers_and_repeats_safely(db: TestDatabase) {
    let app = App::new(&db).await;
    let shop = team(&app).await;
    let soon =
        json!({ "alias": "soon", "starts_at": "2031-01-30T10:00:00.0004Z", "forward_query": true });
    for expected in ["new", "existing"] {
        assert_eq!(app.attempt(&shop, wanted(soon.clone())).await, expected);
        assert_eq!(
            app.attempt(&shop, wanted(json!({ "starts_at": soon["starts_at"] }))).await,
            expected
        );
    }
    let seen = async |code: &str| {
        let chain =
            app.expand(&visitor(), &format!("go.example.org/{code}?a=1")).await.unwrap().value;
        json!([
            app.lookup(&visitor(), code).await.map(|it| it.value.url).map_err(|it| it.to_string()),
            app.report(&visitor(), code, "").await.map(drop).map_err(|it| it.to_string()),
            Vec::from_iter(chain.hops.iter().map(|hop| hop.status)),
            chain.final_url.replace(code, ""),
        ])
    };
    assert_eq!(seen("soon").await, seen("never").await);
    assert_eq!(app.attempt(&visitor(), wanted(json!({ "alias": "soon" }))).await, "alias_taken");
    assert_eq!(outcome(app.code_for_picture(&visitor(), "soon").await), "ok");
    let count = async |state: &str| {
        let mut search = LinkSearch::default();
        search.state = state.into();
        app.own_links(&shop, &search).await.unwrap().value.links.len()
    };
    assert_eq!((count("scheduled").await, count("active").await), (2, 0));

    app.clock.advance(HOUR);
    assert_eq!((count("scheduled").await, count("active").await), (0, 2));
    let open = json!([{ "Ok": "http://good.example/" }, { "Ok": null }, [302, 200], "http://good.example/?a=1"]);
    assert_eq!(seen("soon").await, open);
}

async fn a_used_up_link_is_expired_and_not_handed_out_again(db: TestDatabase) {
    let app = App::new(&db).await;
    let (shop, once) = (team(&app).await, || wanted(json!({ "max_clicks": 1 })));
    let first = app.link_for(&shop, once()).await.code;
    assert_eq!(app.link_for(&shop, once()).await.code, first);
    let target = app.store().targets(vec![first.clone()]).await.unwrap().remove(0);
    let claim = CapClaim { link: target.id, identity: target.identity, cap: 1, is_click: true };
    let lost = CapClaim { identity: Default::default(), ..claim };
    let claims = vec![CapClaim { is_click: false, ..claim }, lost, claim, claim];
    let soon = std::time::Instant::now() + std::time::Duration::from_secs(60);
    assert_eq!(
        CapClaim::settle(app.store(), claims, soon).await.unwrap(),
        [Some(0), None, Some(0), Some(1)]
    );

    assert_eq!(outcome(app.lookup(&visitor(), &first).await), "not_found");
    assert_eq!(
        [app.attempt(&shop, once()).await, app.attempt(&shop, once()).await],
        ["new", "existing"]
    );
    let raised =
        app.edit_own_link(&shop, &first, edit(json!({ "max_clicks": 2 }))).await.unwrap().value;
    assert_eq!((raised.standing.unwrap().state.as_str(), raised.clicks), ("active", 1));

    // Clicks that are stored and not yet folded count towards a first cap.
    let busy = app.link_for(&shop, wanted(json!({}))).await;
    let link = app.store().link(&busy.full_code()).await.unwrap().unwrap().id;
    let clicks = &mut vec![(ClickKey { link, agent: Agent::Mobile, detail: None }, 90)];
    app.store().append_clicks(ClickRecord::new(1, 1, clicks)).await.unwrap();
    let capped = app.edit_own_link(&shop, &busy.code, edit(json!({ "max_clicks": 100 }))).await;
    assert_eq!(capped.unwrap().value.clicks, 90);
}

async fn changing_options_keeps_the_hosts_that_a_check_found(db: TestDatabase) {
    let app = App::new(&db).await;
    let shop = team(&app).await;
    let code = app.link_for(&shop, wanted(json!({ "fallback_url": "a.example" }))).await.code;
    sql(&db, "INSERT INTO link_hosts SELECT id, 'example.found.' FROM links");
    for (fields, expected) in [
        (json!({ "fallback_url": "b.example" }), &["example.b.", "example.found."][..]),
        (json!({ "url": "moved.example" }), &["example.b."]),
    ] {
        app.edit_own_link(&shop, &code, edit(fields)).await.unwrap();
        assert_eq!(sql(&db, "SELECT host_key FROM link_hosts ORDER BY 1"), expected);
    }
}

async fn many_links_are_changed_at_once_and_the_rest_are_named(db: TestDatabase) {
    let app = App::new(&db).await;
    let shop = team(&app).await;
    for fields in [
        json!({ "alias": "plain" }),
        json!({ "alias": "tagged", "tags": ["Print"] }),
        json!({ "alias": "full", "tags": Vec::from_iter((0..20).map(|it| it.to_string())) }),
        json!({ "alias": "later", "starts_at": "2040-01-01" }),
        json!({ "alias": "held" }),
    ] {
        app.link_for(&shop, wanted(fields)).await;
    }
    app.link_for(&app.customer("other").await, wanted(json!({ "alias": "theirs" }))).await;
    app.operator().disable_only("held").await.unwrap();
    let (names, print) = (
        ["plain", "PLAIN", "tagged", "full", "later", "held", "theirs"],
        Tag::parse("print").unwrap(),
    );
    for (change, expected) in [
        (ManyChange::Tag(print.clone()), json!([2, 1, ["/full", "/held"]])),
        (ManyChange::Untag(print), json!([3, 2, []])),
        (ManyChange::Expire, json!([4, 0, ["/held"]])),
        (ManyChange::Expire, json!([0, 4, ["/held"]])),
        (ManyChange::Delete, json!([5, 0, []])),
    ] {
        let done = app.change_many(&shop, &names, &change).await.unwrap().value;
        let refused = Vec::from_iter(done.refused.into_iter().map(|(label, _)| label));
        assert_eq!(json!([done.changed, done.unchanged, refused]), expected, "{change:?}");
    }
    assert_eq!(app.held_by("theirs").await, []);
    let most =
        async |count| outcome(app.change_many(&shop, &vec!["x"; count], &ManyChange::Delete).await);
    assert_eq!([most(200).await, most(201).await], ["ok", "invalid_parameter"]);
}
