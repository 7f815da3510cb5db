//! A row for a branded domain's own page, which is no link here but a setting of the domain.

use shorthop_service::input::{DomainFields, from_form};
use shorthop_service::{Error as Refused, ImportRights};

use super::Import;
use super::entry::Entry;
use crate::Problem;
use crate::error::{Error, Result};
use crate::rejection::Rejection;
use crate::rejects::Tally;

impl Import {
    pub(super) async fn set_roots(
        &self,
        roots: Vec<Entry>,
        rights: &ImportRights,
        tally: &mut Tally,
    ) -> Result<()> {
        for root in roots {
            let rejection = match self.root_of(&root) {
                Some(url) if url == root.url => {
                    tally.report.already_there += 1;
                    continue;
                }
                Some(_) => {
                    Rejection::new(Problem::CodeTaken, "The domain's own page leads elsewhere.")
                }
                None if !rights.is_admin => Rejection::new(
                    Problem::ImpossibleCode,
                    "It is the domain's own page, which only the operator can set.",
                ),
                None => match self.set_root(&root).await {
                    Ok(()) => {
                        tally.report.imported += 1;
                        continue;
                    }
                    Err(error) if error.cause().is_some() => return Err(Error::Service(error)),
                    Err(refusal) => Rejection::new(Problem::BadUrl, refusal.to_string()),
                },
            };
            tally.reject(root.into_row(), rejection)?;
        }
        Ok(())
    }

    /// Where the domain of `root` leads now.
    pub(super) fn root_of(&self, root: &Entry) -> Option<String> {
        self.shortener.own_domain(&self.caller, root.domain.as_ref()?.as_str())?.root
    }

    async fn set_root(&self, root: &Entry) -> Result<(), Refused> {
        let Some(domain) = root.domain.as_ref().filter(|_| !self.dry_run) else { return Ok(()) };
        let fields: DomainFields = from_form([("root", &root.url)])?;
        let operator = self.shortener.operator(&self.caller)?;
        operator.edit_domain(domain.as_str(), &fields, None).await.map(drop)
    }
}
