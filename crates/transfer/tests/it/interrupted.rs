//! A restore that never gets beyond its first transaction.

use shorthop_domain::{Cause, RuleKind};
use shorthop_storage::dump::{Batch, Extent, Restore};
use shorthop_testkit::{TestDatabase, on_each_database};
use tokio::sync::mpsc::channel;

use crate::instance::Instance;

on_each_database!(no_link_that_this_database_blocks_is_ever_active);

async fn no_link_that_this_database_blocks_is_ever_active(db: TestDatabase) {
    let source = Instance::on(TestDatabase::sqlite()).await;
    let links =
        "domain,www.spam.example\npage,forms.example/f\nclean,forms.example\nheld,old.example";
    source.import(format!("code,url\n{links}\n")).await;
    let operator = shorthop_service::Caller::operator();
    let operator = source.shortener.operator(&operator).unwrap();
    operator.add_rule(RuleKind::Block, "old.example").await.unwrap();
    let (sender, mut pages) = channel(1);
    source.store().dump(Extent::Everything, sender).await.unwrap();
    let records = (1..).zip(pages.recv().await.unwrap()).collect();

    let it = Instance::on(db).await;
    for subject in ["spam.example", "forms.example/f", "old.example"] {
        it.store().add_rule(RuleKind::Block, &subject.parse().unwrap()).await.unwrap();
    }
    let version = it.store().safety_version().await.unwrap();
    let (sender, batches) = channel(1);
    sender.send(Batch { records, continued: false }).await.unwrap();
    assert_eq!(Restore::new(it.store(), batches, false).step().await.unwrap().unwrap().added, 4);

    for (code, holds) in [("domain", 1), ("page", 1), ("clean", 0), ("held", 1)] {
        let link = it.link(code).await.unwrap();
        let history = it.store().history(link.id).await.unwrap();
        assert_eq!(Vec::from_iter(history.iter().map(|it| it.cause)), vec![Cause::Block; holds]);
        assert_eq!(link.held, holds > 0, "{code}");
    }
    // This is what makes running servers sweep the new links against the feeds.
    assert_ne!(it.store().safety_version().await.unwrap(), version);
}
