//! What belongs to no link: accounts, domains, rules, held waves and uptime. There are few enough
//! to hold at once.

use std::collections::HashMap;

use diesel::prelude::*;
use shorthop_domain::{Coverage, Day, WaveState};

use super::{Account, Domain, Record, Rule, Uptime};
use crate::changes::advance;
use crate::database::{Connection, Insert, Value};
use crate::error::{Error, Result};
use crate::rules::site_of;
use crate::schema::{accounts, count, counters, named, rules, time, uptime};
use crate::uptime::SINCE;
use crate::{AccountId, DomainRecord, domains, waves};

const ADD_RULES: Insert<5> =
    Insert { into: "rules (key, kind, subject, created_at, site)", then: "ON CONFLICT DO NOTHING" };

const ADD_ACCOUNT: Insert<7> = Insert {
    into: "accounts (name, tier, key_digest, created_at, period_start, period_links, suspended_at)",
    then: "RETURNING id, name",
};

/// A server that was started before the restore has a history of its own. The longer one stands.
const MERGE_SINCE: Insert<2> = Insert {
    into: "counters (name, value)",
    then: "ON CONFLICT (name) DO UPDATE SET value = excluded.value \
        WHERE excluded.value < counters.value",
};

const MERGE_UPTIME: Insert<3> = Insert {
    into: "uptime (day, up_minutes, last_minute)",
    then: "ON CONFLICT (day) DO UPDATE \
        SET up_minutes = excluded.up_minutes, last_minute = excluded.last_minute \
        WHERE excluded.up_minutes > uptime.up_minutes",
};

/// The records, and each account's name by its id.
pub(super) async fn read(db: &mut Connection) -> Result<(Vec<Record>, HashMap<i64, String>)> {
    let (mut records, mut owners) = (Vec::new(), HashMap::new());
    let rows: Vec<crate::accounts::Row> = db.load(accounts::table.order(accounts::id)).await?;
    for (id, name, tier, digest, created_at, start, links, suspended_at) in rows {
        owners.insert(id, name.clone());
        records.push(Record::Account(Account {
            name,
            tier: named(&tier)?,
            key_digest: digest.map(hex::encode),
            created_at: time(created_at),
            period_start: Day(start).date(),
            period_links: count(links),
            suspended_at: suspended_at.map(time),
        }));
    }
    records.extend(domains::all(db).await?.into_iter().map(|it| {
        Record::Domain(Domain {
            host: it.name,
            account: it.account.and_then(|id| owners.get(&id.0).cloned()),
            root: it.root_url,
            not_found: it.not_found_url,
            created_at: it.created_at,
        })
    }));
    let query = rules::table.select((
        rules::created_at,
        rules::kind,
        rules::subject,
        rules::site.is_not_null(),
    ));
    let mut rows: Vec<(i64, String, String, bool)> = db.load(query).await?;
    rows.sort_unstable();
    for (at, kind, subject, prefix) in rows {
        let (kind, created_at) = (named(&kind)?, time(at));
        records.push(Record::Rule(Rule { kind, subject, created_at, prefix }));
    }
    records.extend(waves::list(db, WaveState::Held, i64::MAX).await?.into_iter().map(Record::Wave));
    let since = db.first(counters::table.find(SINCE).select(counters::value)).await?;
    records.extend(since.map(time).map(Record::MonitoringSince));
    let days: Vec<(i64, i64, i64)> = db.load(uptime::table.order(uptime::day)).await?;
    records.extend(days.into_iter().map(|(day, up, minute)| {
        let last_minute = time(minute.saturating_mul(60_000));
        Record::Uptime(Uptime { day: Day(day).date(), up_minutes: count(up), last_minute })
    }));
    Ok((records, owners))
}

/// Adds the rules, the waves and the uptime among `records`.
pub(super) async fn insert(db: &mut Connection, records: &[(u64, Record)]) -> Result<()> {
    let mut rules = Vec::new();
    for (_, record) in records {
        match record {
            Record::Rule(rule) => rules.extend(rule.coverage().map(|it| (it.key(), it, rule))),
            Record::Wave(wave) => waves::add(db, wave, true).await?,
            Record::MonitoringSince(since) => {
                MERGE_SINCE.run(db, &[*since], |since| [SINCE.into(), (*since).into()]).await?;
            }
            Record::Uptime(it) => {
                let minute = it.last_minute.as_second().div_euclid(60);
                let row = [Day::from_date(it.day).0, it.up_minutes as i64, minute];
                MERGE_UPTIME.run(db, &[row], |row| row.map(Value::from)).await?;
            }
            _ => {}
        }
    }
    if !rules.is_empty() {
        // Whoever changes a rule locks the counter first.
        advance(db, "safety", 0).await?;
        let added = ADD_RULES.run(db, &rules, |(key, coverage, it)| {
            let [key, kind, subject] = [key, it.kind.as_str(), &it.subject].map(Value::from);
            [key, kind, subject, it.created_at.into(), Value::Text(site_of(coverage))]
        });
        let any = added.await? > 0;
        advance(db, "safety", any.into()).await?;
    }
    Ok(())
}

/// Where an account stands in a database.
pub(super) enum Standing {
    Absent,
    Present(i64),
    /// Another account has its name or its key.
    Displaced,
}

impl Account {
    pub(super) fn digest(&self) -> Result<Option<Vec<u8>>> {
        self.key_digest.as_ref().map(hex::decode).transpose().map_err(Error::query)
    }

    /// A name alone does not make it the same account: its links would go to a stranger's key.
    pub(super) async fn standing(&self, db: &mut Connection) -> Result<Standing> {
        let same_key = accounts::key_digest.eq(self.digest()?);
        let query = accounts::table
            .filter(accounts::name.eq(self.name.clone()).or(same_key))
            .select((accounts::id, accounts::name, accounts::created_at));
        let rows: Vec<(i64, String, i64)> = db.load(query).await?;
        let same = rows.iter().find(|row| row.1 == self.name && time(row.2) == self.created_at);
        Ok(match same {
            Some((id, ..)) => Standing::Present(*id),
            None if rows.is_empty() => Standing::Absent,
            None => Standing::Displaced,
        })
    }

    pub(super) async fn insert(&self, db: &mut Connection) -> Result<Option<i64>> {
        let row = [(self, self.digest()?)];
        let inserted = ADD_ACCOUNT.returning(db, &row, |(it, digest)| {
            [
                it.name.as_str().into(),
                it.tier.as_str().into(),
                Value::Bytes(digest.as_deref()),
                it.created_at.into(),
                Day::from_date(it.period_start).0.into(),
                (it.period_links as i64).into(),
                Value::Integer(it.suspended_at.map(jiff::Timestamp::as_millisecond)),
            ]
        });
        Ok(inserted.await?.pop().map(|(id, _)| id))
    }
}

impl Domain {
    /// Adds it if it is absent and this run `writes`. `false` if it is there for someone other than
    /// `owner`, the id of its account if that has one.
    pub(super) async fn restore(
        &self,
        db: &mut Connection,
        owner: Option<i64>,
        writes: bool,
    ) -> Result<bool> {
        let account = owner.map(AccountId);
        if let Some(present) = domains::named(db, self.host.as_str()).await? {
            return Ok(present.account.is_none() || present.account == account);
        }
        let domain = DomainRecord {
            name: self.host.clone(),
            account,
            root_url: self.root.clone(),
            not_found_url: self.not_found.clone(),
            created_at: self.created_at,
        };
        Ok(!writes || domains::add(db, domain).await?)
    }
}

impl Rule {
    pub(super) fn coverage(&self) -> Option<Coverage> {
        Coverage::from_stored(&self.subject, self.prefix)
    }
}
