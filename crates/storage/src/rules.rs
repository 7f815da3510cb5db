//! The operator's blocks and allows.

use diesel::dsl::{Filter, Or, Select};
use diesel::prelude::*;
use diesel::sql_types::Text;
use jiff::Timestamp;
use shorthop_domain::{
    Coverage, Destination, RuleKind, Rules, Subject, WaveState, host_and_parents,
};

use crate::Store;
use crate::changes::{advance, counter};
use crate::database::{Connection, LIST_LENGTH, OneOf, one_of};
use crate::error::Result;
use crate::schema::{holds, named, rules, time, waves};

/// A block or an allow.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RuleRecord {
    /// What it does.
    pub kind: RuleKind,
    /// The host, the page or the prefix.
    pub subject: String,
    /// The [key](Subject::key) of the subject.
    pub key: String,
    /// When it was added.
    pub created_at: Timestamp,
}

/// Adds and removes rules by their time too, which tells one from a later one that is alike.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct RuleBook<'a>(&'a Store);

impl<'a> RuleBook<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self(store)
    }

    /// `false` if the rule was there already.
    pub async fn add(self, kind: RuleKind, subject: &Coverage, since: Timestamp) -> Result<bool> {
        let row = (
            rules::key.eq(subject.key()),
            rules::kind.eq(kind.as_str()),
            rules::subject.eq(subject.to_string()),
            rules::created_at.eq(since.as_millisecond()),
            rules::site.eq(site_of(subject).map(str::to_owned)),
        );
        let insert = diesel::insert_into(rules::table).values(row).on_conflict_do_nothing();
        self.0.change_rules(move |db| db.execute(insert)).await
    }

    /// The operator's own rules on these hosts and their parents.
    pub async fn on_hosts(self, hosts: &[&str]) -> Result<Rules> {
        let keys = hosts.iter().copied().flat_map(host_and_parents).map(str::to_owned).collect();
        self.0.database.read(move |db| Box::pin(own_with_keys(db, keys))).await
    }

    /// `false` if there was no such rule with this time.
    pub async fn remove(
        self,
        kind: RuleKind,
        subject: &Coverage,
        since: Timestamp,
    ) -> Result<bool> {
        let rule = rules::table.find((subject.key(), kind.as_str()));
        let delete = diesel::delete(rule.filter(rules::created_at.eq(since.as_millisecond())));
        self.0.change_rules(move |db| db.execute(delete)).await
    }
}

impl Store {
    /// Adds a rule. `false` if it was there already.
    pub async fn add_rule(&self, kind: RuleKind, subject: &Subject) -> Result<bool> {
        RuleBook(self).add(kind, &subject.into(), self.now()).await
    }

    /// Removes a rule. `false` if there was none.
    pub async fn remove_rule(&self, kind: RuleKind, subject: &Subject) -> Result<bool> {
        let delete = diesel::delete(rules::table.find((subject.key(), kind.as_str())));
        self.change_rules(move |db| db.execute(delete)).await
    }

    /// All rules, newest first.
    pub async fn rules(&self) -> Result<Vec<RuleRecord>> {
        let query = rules::table.order((rules::created_at.desc(), rules::key)).select((
            rules::key,
            rules::kind,
            rules::subject,
            rules::created_at,
        ));
        let rows: Vec<(String, String, String, i64)> =
            self.database.read(move |db| db.load(query)).await?;
        let rules = rows.into_iter().map(|(key, kind, subject, created_at)| {
            Ok(RuleRecord { kind: named(&kind)?, subject, key, created_at: time(created_at) })
        });
        rules.collect()
    }

    /// The rules that bear on these destinations, with the pages that disabled links refuse.
    pub async fn rules_for<'a>(
        &self,
        destinations: impl IntoIterator<Item = &'a Destination>,
    ) -> Result<Rules> {
        let keys = destinations.into_iter().flat_map(Rules::keys_for).collect();
        self.database.read(move |db| Box::pin(with_keys(db, keys))).await
    }

    /// The operator's own rules that bear on these destinations.
    #[doc(hidden)]
    pub async fn own_rules_for(&self, destinations: &[Destination]) -> Result<Rules> {
        let keys = destinations.iter().flat_map(Rules::keys_for).collect();
        self.database.read(move |db| Box::pin(own_with_keys(db, keys))).await
    }

    /// A number that changes whenever a rule or a feed's entries do.
    pub async fn safety_version(&self) -> Result<i64> {
        self.database.read(|db| Box::pin(counter(db, "safety"))).await
    }

    async fn change_rules(&self, change: impl crate::database::Work<usize>) -> Result<bool> {
        self.database
            .write(move |db| {
                Box::pin(async move {
                    advance(db, "safety", 1).await?;
                    Ok(change(db).await? > 0)
                })
            })
            .await
    }
}

/// What the `site` column holds.
pub(crate) fn site_of(subject: &Coverage) -> Option<&str> {
    matches!(subject, Coverage::Prefix(_)).then(|| subject.domain())
}

/// The rules with these keys, a block for each that a disabled link refuses, and the held waves.
pub(crate) async fn with_keys(db: &mut Connection, keys: Vec<String>) -> Result<Rules> {
    const WAVE: &str = "wave";
    let (mut found, mut held_waves) = (Vec::new(), Vec::new());
    for chunk in distinct(keys).chunks(LIST_LENGTH) {
        let (hosts, pages) = hosts_and_pages(chunk);
        let refused = holds::table.filter(one_of(holds::refuses, pages)).select((
            RuleKind::Block.as_str().into_sql::<Text>(),
            holds::refuses.assume_not_null(),
        ));
        let waves = waves::table
            .filter(one_of(waves::domain, hosts).and(waves::state.eq(WaveState::Held.as_str())))
            .select((WAVE.into_sql::<Text>(), waves::domain));
        // One statement, since each costs every create a round trip.
        let all = own(chunk, hosts).union_all(refused).union_all(waves);
        for (kind, key) in db.load::<_, (String, String)>(all).await? {
            if kind == WAVE { held_waves.push(key) } else { found.push((named(&kind)?, key)) }
        }
    }
    let mut rules = Rules::from_iter(found);
    held_waves.into_iter().for_each(|domain| rules.add_held_wave(domain));
    Ok(rules)
}

/// The rules with these keys.
pub(crate) async fn own_with_keys(db: &mut Connection, keys: Vec<String>) -> Result<Rules> {
    let mut rows = Vec::<(String, String)>::new();
    for chunk in distinct(keys).chunks(LIST_LENGTH) {
        rows.extend(db.load(own(chunk, hosts_and_pages(chunk).0)).await?);
    }
    rows.into_iter().map(|(kind, key)| Ok((named(&kind)?, key))).collect()
}

type Own = Select<
    Filter<rules::table, Or<OneOf<rules::key>, OneOf<rules::site>>>,
    (rules::kind, rules::key),
>;

/// The kind and key of each rule that has one of `keys`, or is a prefix on one of `hosts`.
fn own(keys: &[String], hosts: &[String]) -> Own {
    rules::table
        .filter(one_of(rules::key, keys).or(one_of(rules::site, hosts)))
        .select((rules::kind, rules::key))
}

/// Each key once, and those of pages last.
fn distinct(mut keys: Vec<String>) -> Vec<String> {
    keys.sort_unstable_by(|a, b| (Coverage::is_of_page(a), a).cmp(&(Coverage::is_of_page(b), b)));
    keys.dedup();
    keys
}

/// Splits [`distinct`] keys, since most columns can match only one kind.
fn hosts_and_pages(keys: &[String]) -> (&[String], &[String]) {
    keys.split_at(keys.partition_point(|key| !Coverage::is_of_page(key)))
}
