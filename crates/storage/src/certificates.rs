//! Certificates, their keys and the state of their orders, which every node follows.
//!
//! No row is deleted, so asking for the later revisions finds every change.

use std::fmt;

use diesel::prelude::*;
use jiff::Timestamp;
use shorthop_domain::DomainName;

use crate::changes::{advance, counter_on_timeline};
use crate::database::{Connection, one_of};
use crate::error::Result;
use crate::schema::{acme_accounts, certificates, count, served_certificates, time};
use crate::{Store, Timeline};

/// Its lock is held until the commit, so revisions become visible in order.
const COUNTER: &str = "certificates";

const ROWS_PER_QUERY: i64 = 200;

/// How ordering a name's certificate stands.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CertificateState {
    pub name: DomainName,
    /// The ACME directory of the latest attempt.
    pub authority: String,
    /// When to order next.
    pub due_at: Timestamp,
    /// How often in a row the authority has refused.
    pub failures: u64,
    /// Why the latest attempt failed, in a word and in sentences.
    pub error: Option<(String, String)>,
    /// `None` until there is a certificate.
    pub expires_at: Option<Timestamp>,
}

/// All that is stored for a name.
#[doc(hidden)]
#[derive(Clone)]
pub struct CertificateRecord {
    pub state: CertificateState,
    /// The key authorization that the authority is about to ask for.
    pub challenge: Option<String>,
    /// The chain and its private key, in PEM.
    pub pem: Option<(String, String)>,
}

/// How far a node has read.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CertificateCursor {
    revision: i64,
    pub timeline: Timeline,
}

#[doc(hidden)]
#[derive(Debug)]
pub struct Certificates<'a>(&'a Store);

#[derive(Clone, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = certificates, primary_key(host))]
#[diesel(treat_none_as_null = true, treat_none_as_default_value = false)]
struct Row {
    host: String,
    revision: i64,
    authority: String,
    due_at: i64,
    failures: i64,
    problem: Option<String>,
    error: Option<String>,
    expires_at: Option<i64>,
    challenge: Option<String>,
    chain: Option<String>,
    private_key: Option<String>,
}

impl<'a> Certificates<'a> {
    pub fn of(store: &'a Store) -> Self {
        Self(store)
    }

    /// The records that changed after `cursor`, or all of them if that is of another timeline.
    pub async fn changes(
        &self,
        cursor: CertificateCursor,
    ) -> Result<(Vec<CertificateRecord>, CertificateCursor)> {
        let database = &self.0.database;
        let (latest, timeline) =
            database.read_urgent(|db| Box::pin(counter_on_timeline(db, COUNTER))).await?;
        let mut after = if timeline == cursor.timeline { cursor.revision } else { 0 };
        let mut records = Vec::new();
        while after < latest {
            let later = served_certificates::table.filter(served_certificates::revision.gt(after));
            let query = later.order(served_certificates::revision).limit(ROWS_PER_QUERY);
            let rows: Vec<Row> = database.read_urgent(move |db| db.load(query)).await?;
            after = rows.last().map_or(latest, |row| row.revision);
            records.extend(rows.into_iter().map(CertificateRecord::from));
        }
        Ok((records, CertificateCursor { revision: after, timeline }))
    }

    /// The states of those of `names` that a certificate has been ordered for.
    pub async fn states(&self, names: &[&DomainName]) -> Result<Vec<CertificateState>> {
        let names = Vec::from_iter(names.iter().map(ToString::to_string));
        let query = served_certificates::table.filter(one_of(served_certificates::host, &names));
        let rows: Vec<Row> = self.0.database.read(move |db| db.load(query)).await?;
        Ok(rows.into_iter().map(|row| CertificateRecord::from(row).state).collect())
    }

    /// Stores what `decide` makes of a name's record under the lock, unless it says `false`.
    pub async fn revise(
        &self,
        name: &DomainName,
        decide: impl FnOnce(&mut CertificateRecord) -> bool + Send + 'static,
    ) -> Result<bool> {
        let name = name.clone();
        self.0.database.write(move |db| Box::pin(revise(db, name, decide))).await
    }

    /// The credentials of our account with `authority`.
    pub async fn account(&self, authority: &str, contact: &str) -> Result<Option<String>> {
        let row = acme_accounts::table.find((authority.to_owned(), contact.to_owned()));
        self.0.database.read(move |db| db.first(row.select(acme_accounts::credentials))).await
    }

    /// Replaces them, or with `None` forgets them.
    pub async fn set_account(
        &self,
        authority: &str,
        contact: &str,
        credentials: Option<String>,
    ) -> Result<()> {
        let (authority, contact) = (authority.to_owned(), contact.to_owned());
        let written = self.0.database.write(move |db| {
            Box::pin(async move {
                let old = acme_accounts::table.find((authority.clone(), contact.clone()));
                db.execute(diesel::delete(old)).await?;
                let Some(credentials) = credentials else { return Ok(()) };
                let row = (
                    acme_accounts::authority.eq(authority),
                    acme_accounts::contact.eq(contact),
                    acme_accounts::credentials.eq(credentials),
                );
                db.execute(diesel::insert_into(acme_accounts::table).values(row)).await.map(drop)
            })
        });
        written.await
    }
}

async fn revise(
    db: &mut Connection,
    name: DomainName,
    decide: impl FnOnce(&mut CertificateRecord) -> bool,
) -> Result<bool> {
    let revision = advance(db, COUNTER, 1).await?;
    let row: Option<Row> = db.first(certificates::table.find(name.to_string())).await?;
    let mut record = row.map_or_else(|| CertificateRecord::blank(name), Into::into);
    if !decide(&mut record) {
        return Ok(false);
    }
    let row = record.into_row(revision);
    let insert = diesel::insert_into(certificates::table).values(row.clone());
    db.execute(insert.on_conflict(certificates::host).do_update().set(row)).await?;
    Ok(true)
}

impl CertificateRecord {
    fn blank(name: DomainName) -> Self {
        let (authority, due_at) = (String::new(), Timestamp::UNIX_EPOCH);
        let state = CertificateState {
            name,
            authority,
            due_at,
            failures: 0,
            error: None,
            expires_at: None,
        };
        Self { state, challenge: None, pem: None }
    }

    fn into_row(self, revision: i64) -> Row {
        let (state, (chain, private_key)) = (self.state, self.pem.unzip());
        let (problem, error) = state.error.unzip();
        Row {
            host: state.name.to_string(),
            revision,
            authority: state.authority,
            due_at: state.due_at.as_millisecond(),
            failures: state.failures as i64,
            problem,
            error,
            expires_at: state.expires_at.map(Timestamp::as_millisecond),
            challenge: self.challenge,
            chain,
            private_key,
        }
    }
}

impl From<Row> for CertificateRecord {
    fn from(row: Row) -> Self {
        let state = CertificateState {
            name: DomainName::from_stored(row.host),
            authority: row.authority,
            due_at: time(row.due_at),
            failures: count(row.failures),
            error: row.problem.zip(row.error),
            expires_at: row.expires_at.map(time),
        };
        Self { state, challenge: row.challenge, pem: row.chain.zip(row.private_key) }
    }
}

/// Its key must not reach a log.
impl fmt::Debug for CertificateRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CertificateRecord").field("state", &self.state).finish_non_exhaustive()
    }
}
