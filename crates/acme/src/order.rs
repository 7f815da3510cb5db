//! One order, from its challenge to its certificate.

use std::time::Duration;

use instant_acme::{AuthorizationStatus, ChallengeType, Error, Order, OrderStatus, RetryPolicy};
use rcgen::{
    CertificateParams, CertificateSigningRequest, DistinguishedName, KeyPair,
    PKCS_ECDSA_P256_SHA256,
};
use shorthop_domain::DomainName;
use shorthop_storage::{CertificateRecord, Certificates, Store};

use crate::Leaf;
use crate::authority::other;
use crate::served::{POLL_EVERY, certified_key};

const POLLING: RetryPolicy = RetryPolicy::new().backoff(1.5).timeout(Duration::from_secs(35));

/// Every node that is in touch with the database has a challenge by then.
const PROPAGATION: Duration = POLL_EVERY.saturating_mul(3);

pub(crate) struct Issued {
    pub(crate) leaf: Leaf,
    /// The chain and its key.
    pub(crate) pem: (String, String),
}

/// Proves that `name` is ours by the first of `challenges` that is offered, and gets its certificate.
pub(crate) async fn complete(
    mut order: Order,
    store: &Store,
    name: &DomainName,
    challenges: &[ChallengeType],
) -> Result<Issued, Error> {
    prove(&mut order, store, name, challenges).await?;
    let status = order.poll_ready(&POLLING).await;
    if !matches!(status, Ok(OrderStatus::Ready)) {
        let cause = cause_of_refusal(&mut order).await.or(status.err());
        return Err(cause.unwrap_or_else(|| other("the authority gave no reason")));
    }
    let (request, key) = signing_request(name).map_err(other)?;
    order.finalize_csr(request.der()).await?;
    let (chain, key) = (order.poll_certificate(&POLLING).await?, key.serialize_pem());
    let certified = certified_key(&chain, &key).map_err(|why| other(format!("the {why}")))?;
    let leaf = Leaf::of(&certified.cert).filter(|leaf| leaf.covers(name));
    let leaf = leaf.ok_or_else(|| other("the certificate is not for this name"))?;
    Ok(Issued { leaf, pem: (chain, key) })
}

/// The key is P-256. The libraries would choose P-384, which adds half to a visit's CPU time.
fn signing_request(
    name: &DomainName,
) -> Result<(CertificateSigningRequest, KeyPair), rcgen::Error> {
    let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
    let mut params = CertificateParams::new([name.to_string()])?;
    params.distinguished_name = DistinguishedName::new();
    Ok((params.serialize_request(&key)?, key))
}

async fn prove(
    order: &mut Order,
    store: &Store,
    name: &DomainName,
    challenges: &[ChallengeType],
) -> Result<(), Error> {
    let mut authorizations = order.authorizations();
    let Some(mut authorization) = authorizations.next().await.transpose()? else { return Ok(()) };
    if authorization.status != AuthorizationStatus::Pending {
        return Ok(());
    }
    let is_offered = |kind: &&_| authorization.challenges.iter().any(|it| it.r#type == **kind);
    let kind = challenges.iter().find(is_offered).cloned();
    let challenge = kind.and_then(|kind| authorization.challenge(kind));
    let mut challenge = challenge
        .ok_or_else(|| other("the authority does not offer tls-alpn-01; set --http-listen"))?;
    let answer = challenge.key_authorization().as_str().to_owned();
    let publish = |record: &mut CertificateRecord| {
        record.challenge = Some(answer);
        true
    };
    Certificates::of(store).revise(name, publish).await.map_err(other)?;
    tokio::time::sleep(PROPAGATION).await;
    challenge.set_ready().await
}

/// An order seldom says why it failed. Its challenge does.
async fn cause_of_refusal(order: &mut Order) -> Option<Error> {
    let mut authorizations = order.authorizations();
    let mut authorization = authorizations.next().await?.ok()?;
    let challenges = &authorization.refresh().await.ok()?.challenges;
    challenges.iter().find_map(|challenge| challenge.error.clone()).map(Error::Api)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_certificate_is_ordered_for_a_p256_key() {
        let (_, key) = signing_request(&DomainName::parse("go.example.com").unwrap()).unwrap();
        assert_eq!(key.algorithm(), &PKCS_ECDSA_P256_SHA256);
    }
}
