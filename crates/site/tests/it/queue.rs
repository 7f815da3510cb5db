//! The console's queue of reports.

use shorthop_domain::Tier;
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::app::Reply;
use crate::console::with_bait;

on_each_database!(
    an_entry_leaves_the_queue_once_it_is_dealt_with,
    a_report_that_came_after_the_page_stays_open,
    the_buttons_act_on_the_destination_that_was_reported,
    each_reported_destination_of_a_link_can_be_refused,
    the_queue_has_pages_and_takes_many_entries_at_once,
);

fn entries(page: &Reply) -> usize {
    page.html().matches("<article").count()
}

async fn an_entry_leaves_the_queue_once_it_is_dealt_with(db: TestDatabase) {
    let (app, admin) = with_bait(db).await;
    app.report("bait", "A fake bank").await;
    let disabled = admin.get("/admin/reports").await.press("Disable link").await;
    disabled.has("Disabled /bait.").has("No open reports");
    disabled.click("On disabled links (1)").await.has("A fake bank").lacks("Disable link");
    let queue = disabled.press("Undo").await;
    assert!(app.is_active("bait").await && !app.refuses("phish.example/login").await);

    let blocked = queue.click("Block domain…").await.press("Block it").await;
    let queue = blocked.is_at("/admin/reports").has("No open reports").press("Undo").await;
    let dismiss = queue.form("Dismiss");
    let (dismissed, again) = tokio::join!(dismiss.send(), dismiss.send());
    for page in [&dismissed, &again] {
        page.has("Dismissed 1 report.").lacks("A fake bank");
    }
    admin.get("/admin/links/bait").await.has("1 dismissed report").has("A fake bank");
    dismissed.click("Dismissed (1)").await.press("Reopen").await.has("Reopened 1 report.");
    admin.get("/admin/links/bait").await.has("1 open report").has("A fake bank");
}

async fn a_report_that_came_after_the_page_stays_open(db: TestDatabase) {
    let (app, admin) = with_bait(db).await;
    app.report("bait", "Earlier").await;
    admin.get("/admin/reports").await.press("Dismiss").await;
    app.report("bait", "Seen").await;
    let page = admin.get("/admin/reports").await;
    app.report("bait", "Unseen").await;
    let dismissed = page.press("Dismiss").await;
    dismissed.has("Dismissed 1 report.").has(">Unseen<").lacks(">Seen<");
    dismissed.press("Undo").await.has("Reopened 1 report.").has(">Seen<").lacks(">Earlier<");
}

async fn the_buttons_act_on_the_destination_that_was_reported(db: TestDatabase) {
    let (app, admin) = with_bait(db).await;
    let owner = app.signed_in("sly", Tier::Free).await;
    owner.submit("/", &[("url", "evil.example/bank"), ("alias", "switch")]).await.is(200);
    app.report("switch", "").await;
    let before_the_edit = admin.get("/admin/reports").await;
    owner.submit("/links/switch", &[("url", "innocent.example/")]).await.is(200);
    let after_it = admin.get("/admin/reports").await;
    after_it.has("The link now leads to <span class=\"mono\">https://innocent.example/");
    for page in [before_the_edit, after_it] {
        assert_eq!(page.click("Block domain…").await.value("subject"), "evil.example");
        let disabled = page.press("Disable link").await;
        assert!(!app.is_active("switch").await);
        assert!(app.refuses("evil.example/bank").await && !app.refuses("innocent.example/").await);
        disabled.press("Undo").await.has("Enabled /switch.");
    }
}

async fn each_reported_destination_of_a_link_can_be_refused(db: TestDatabase) {
    let (app, admin) = with_bait(db).await;
    let owner = app.signed_in("sly", Tier::Free).await;
    owner.submit("/", &[("url", "first.example"), ("alias", "switch")]).await.is(200);
    for next in ["second.example", "innocent.example"] {
        app.report("switch", "").await;
        owner.submit("/links/switch", &[("url", next)]).await.is(200);
    }
    let page = admin.get("/admin/links/switch").await;
    let block = page.has("Disable for its new destination").click("Block its new domain…").await;
    assert_eq!(block.value("subject"), "innocent.example");
    let disabled = page.press("Disable link").await;
    assert_ne!(app.refuses("first.example").await, app.refuses("second.example").await);
    disabled.press("Refuse this URL too").await.is(200).lacks("Refuse this URL too");
    assert!(app.refuses("first.example").await && app.refuses("second.example").await);
    assert!(!app.refuses("innocent.example").await);
}

async fn the_queue_has_pages_and_takes_many_entries_at_once(db: TestDatabase) {
    let (app, admin) = with_bait(db).await;
    for number in 0..56 {
        app.link(&format!("spam{number}"), &format!("spam.example/{number}")).await;
        app.report(&format!("spam{number}"), "").await;
    }
    let first = admin.get("/admin/reports").await;
    let second = first.has("Open (56)").click("Next page").await;
    assert_eq!((entries(&first), entries(second.lacks("Next page"))), (50, 6));
    let dismissed = second.form_after("id=\"row-4\"", "Dismiss").send().await;
    assert_eq!(entries(dismissed.is_at(&format!("{}#row-4", second.target))), 5);

    first.press("Disable ticked").await.is(422).has("Tick at least one entry");
    let ids = first.values_after("form=\"many\" name=\"entry\" value=\"");
    let two = first.form("Disable ticked").tick("entry", ids[0]).tick("entry", ids[1]);
    two.send().await.has("Disabled 2 links.").has("Open (53)");
    let all = first.form("Disable ticked").tick("entry", &first.value("all")).send().await;
    all.has("Disabled 48 links.").has("Open (5)").press("Undo").await.has("Open (53)");
    let too_many =
        first.form("Dismiss ticked").tick("entry", &first.value("all")).tick("entry", "0");
    too_many.send().await.is(422).has("at most 50 entries");
    admin.get("/admin/reports?cursor=x").await.is(422).has("The list has no such page.");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reason_takes_few_lines_however_many_it_has() {
    let (app, admin) = with_bait(TestDatabase::sqlite()).await;
    for reason in [format!("a{}b", "\n".repeat(998)), "c\u{2028}".repeat(500)] {
        app.report("bait", &reason).await;
    }
    admin.get("/admin/reports").await.has(">a\nb<").has(&format!(">{}c<", "c ".repeat(499)));
}
