//! Issuing and revoking keys.

use shorthop_domain::{ApiKey, ErrorCode, Refusal, Tier, trim_pasted};
use shorthop_storage::{AccountRecord, Accounts};

use super::Operator;
use crate::Caller;
use crate::error::{Error, Result};
use crate::views::AccountSummary;

const MAX_NAME_CHARS: usize = 64;

impl Operator<'_> {
    /// Makes an account and returns its key, which is not stored and cannot be shown again.
    pub async fn create_account(&self, name: &str, tier: Tier) -> Result<ApiKey> {
        let (name, key) = (checked(name)?, ApiKey::random(&mut rand::rng()));
        if !self.shortener.store().create_account(name, tier, &key).await? {
            let message = format!("An account named {name:?} exists; rotate gives it a new key.");
            return Err(Error::invalid("name", message));
        }
        Ok(key)
    }

    /// Gives an account a new key in place of its old one. It keeps its links.
    pub async fn rotate_key(&self, name: &str) -> Result<ApiKey> {
        let key = ApiKey::random(&mut rand::rng());
        self.set_key(name, Some(&key)).await?;
        Ok(key)
    }

    /// Stops an account's key from working. Its links keep redirecting.
    pub async fn revoke_key(&self, name: &str) -> Result<()> {
        self.set_key(name, None).await
    }

    /// All accounts, oldest first.
    pub async fn accounts(&self) -> Result<Vec<AccountSummary>> {
        let accounts =
            self.shortener.store().accounts().await?.into_iter().map(|it| AccountSummary {
                name: it.name,
                tier: it.tier,
                revoked: it.revoked,
                created_at: it.created_at,
            });
        Ok(accounts.collect())
    }

    /// A caller whose links are the account's, and who spends none of its allowance.
    #[doc(hidden)]
    pub async fn acting_for(&self, name: &str) -> Result<Caller> {
        Ok(Caller::operator_for(self.account(name).await?))
    }

    pub(super) async fn account(&self, name: &str) -> Result<AccountRecord> {
        let name = checked(name)?;
        Accounts::of(self.shortener.store()).named(name).await?.ok_or_else(|| no_such_account(name))
    }

    async fn set_key(&self, name: &str, key: Option<&ApiKey>) -> Result<()> {
        let name = checked(name)?;
        let exists = self.shortener.store().set_key(name, key).await?;
        exists.then_some(()).ok_or_else(|| no_such_account(name))
    }
}

fn no_such_account(name: &str) -> Error {
    Refusal::new(ErrorCode::NotFound, format!("There is no account named {name:?}.")).into()
}

fn checked(name: &str) -> Result<&str> {
    let name = trim_pasted(name);
    if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) || name.contains(char::is_control) {
        let message =
            format!("A name has 1 to {MAX_NAME_CHARS} characters, and no control characters.");
        return Err(Error::invalid("name", message));
    }
    Ok(name)
}
