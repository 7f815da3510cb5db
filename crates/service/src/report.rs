//! Taking an abuse report.

use shorthop_domain::{ErrorCode, Refusal, View};

use crate::error::Result;
use crate::limits::Activity;
use crate::{Caller, MAX_REASON_CHARS, Metered, Shortener};

impl Shortener {
    /// Stores a report on a link that redirects, given by its code or any spelling of its short URL.
    ///
    /// A report alone disables nothing, or anyone could silence anyone.
    pub async fn report(&self, caller: &Caller, link: &str, reason: &str) -> Result<Metered<()>> {
        let Some(code) = self.code_in(link) else {
            let message = "That is neither a short link of this service nor a code.";
            return Err(Refusal::new(ErrorCode::InvalidCode, message).on("short_url").into());
        };
        if reason.chars().count() > MAX_REASON_CHARS {
            let message = format!("The reason is longer than {MAX_REASON_CHARS} characters.");
            return Err(Refusal::new(ErrorCode::ReasonTooLong, message).on("reason").into());
        }
        let spent = self.spend(caller, Activity::Report).await?;
        let stored = async {
            let (link, _) = self.find_public(caller, &code.name(), View::Preview).await?;
            Ok(self.store().add_report(&link, reason).await?)
        };
        spent.on(stored.await)
    }
}
