//! The two halves of a sign-in.

use std::fmt;
use std::time::Duration;

use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreProviderMetadata,
    CoreUserInfoClaims,
};
use openidconnect::{
    AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet,
    EndpointNotSet, EndpointSet, IssuerUrl, OAuth2TokenResponse, PkceCodeChallenge, RedirectUrl,
    Scope,
};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};
use url::{Host, Url};

use crate::transport::{Transport, Web};
use crate::{Attempt, Error};

/// For all the requests that beginning or finishing a sign-in makes.
const DEADLINE: Duration = Duration::from_secs(8);
/// How long the provider's description and keys are used without asking again.
const DISCOVERY_LIFE: Duration = Duration::from_secs(600);
/// How many can wait for a provider that hangs.
const MAX_WAITING: usize = 64;

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

/// What the operator registered with the provider.
#[derive(Clone, Copy)]
#[expect(missing_debug_implementations, reason = "it holds a secret")]
pub struct Registration<'a> {
    pub issuer: &'a str,
    pub client_id: &'a str,
    /// `None` for a public client.
    pub client_secret: Option<&'a str>,
    pub redirect_url: &'a str,
}

/// A provider. It is first called when someone signs in, so it may be down when we start.
pub struct Provider {
    issuer: IssuerUrl,
    client_id: ClientId,
    client_secret: Option<ClientSecret>,
    redirect_url: RedirectUrl,
    transport: Transport,
    discovered: Mutex<Option<(Instant, Client)>>,
    waiting: Semaphore,
}

/// Whom a provider has signed in.
#[expect(missing_debug_implementations, reason = "it names a person")]
pub struct Identity {
    pub subject: String,
    /// `None` unless the provider says that it has verified it.
    pub verified_email: Option<String>,
}

impl Provider {
    pub fn new(registration: Registration<'_>, web: Web) -> Result<Self, Error> {
        let issuer = IssuerUrl::new(registration.issuer.trim().to_owned()).ok();
        let issuer = issuer.filter(|issuer| is_fit_issuer(issuer.url())).ok_or(Error::Setting(
            "expected an https URL, or an http one on this machine, without a query or a password",
        ))?;
        let redirect_url = RedirectUrl::new(registration.redirect_url.to_owned());
        Ok(Self {
            issuer,
            client_id: ClientId::new(registration.client_id.trim().to_owned()),
            client_secret: registration.client_secret.map(|it| ClientSecret::new(it.trim().into())),
            redirect_url: redirect_url
                .map_err(|_| Error::Setting("the site's address is no URL"))?,
            transport: Transport(web),
            discovered: Mutex::default(),
            waiting: Semaphore::new(MAX_WAITING),
        })
    }

    pub fn issuer(&self) -> &str {
        &self.issuer
    }

    /// What a button calls it.
    pub fn host(&self) -> &str {
        self.issuer.url().host_str().unwrap_or_default()
    }

    /// Where to send the browser, and what it must bring back.
    pub async fn begin(&self) -> Result<(Url, Attempt), Error> {
        let (client, attempt) = (self.in_time(self.client()).await?, Attempt::random());
        let (state, nonce) = (CsrfToken::new(attempt.state().to_owned()), attempt.nonce());
        let (url, ..) = client
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, || state, || nonce)
            .add_scope(Scope::new("email".to_owned()))
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&attempt.verifier()))
            .url();
        Ok((url, attempt))
    }

    /// `attempt` is the browser's own whose state came back with `code`.
    pub async fn finish(&self, attempt: &Attempt, code: &str) -> Result<Identity, Error> {
        self.in_time(Box::pin(self.identify(attempt, code))).await
    }

    async fn identify(&self, attempt: &Attempt, code: &str) -> Result<Identity, Error> {
        let mut client = self.client().await?;
        let exchange = client.exchange_code(AuthorizationCode::new(code.to_owned()));
        let exchange = exchange.map_err(Error::at("exchanging the code"))?;
        let tokens = exchange.set_pkce_verifier(attempt.verifier()).request_async(&self.transport);
        let tokens = tokens.await.map_err(Error::at("exchanging the code"))?;
        let id_token = tokens.extra_fields().id_token();
        let id_token = id_token
            .ok_or_else(|| Error::Failed("exchanging the code", "there is no ID token".into()))?;

        let verify =
            |client: &Client| id_token.claims(&client.id_token_verifier(), &attempt.nonce());
        if verify(&client).is_err() {
            // It may have changed its keys.
            client = self.discover().await?;
        }
        let claims = verify(&client).map_err(Error::at("verifying the ID token"))?;
        let (mut email, mut is_verified) = (claims.email().cloned(), claims.email_verified());
        if (email.is_none() || is_verified.is_none())
            && let Ok(request) =
                client.user_info(tokens.access_token().clone(), Some(claims.subject().clone()))
        {
            let answer = request.request_async(&self.transport).await;
            let user: CoreUserInfoClaims = answer.map_err(Error::at("asking for the email"))?;
            (email, is_verified) = (user.email().cloned(), user.email_verified());
        }
        Ok(Identity {
            subject: claims.subject().to_string(),
            verified_email: email.filter(|_| is_verified == Some(true)).map(String::from),
        })
    }

    async fn client(&self) -> Result<Client, Error> {
        let known = self.discovered.lock().clone();
        match known.filter(|(at, _)| at.elapsed() < DISCOVERY_LIFE) {
            Some((_, client)) => Ok(client),
            None => self.discover().await,
        }
    }

    async fn discover(&self) -> Result<Client, Error> {
        let found = CoreProviderMetadata::discover_async(self.issuer.clone(), &self.transport);
        let found = found.await.map_err(Error::at("discovery"))?;
        let auth_type = match found.token_endpoint_auth_methods_supported() {
            Some(all) if !all.contains(&CoreClientAuthMethod::ClientSecretBasic) => {
                AuthType::RequestBody
            }
            _ => AuthType::BasicAuth,
        };
        let (id, secret) = (self.client_id.clone(), self.client_secret.clone());
        let client = CoreClient::from_provider_metadata(found, id, secret)
            .set_auth_type(auth_type)
            .set_redirect_uri(self.redirect_url.clone());
        *self.discovered.lock() = Some((Instant::now(), client.clone()));
        Ok(client)
    }

    async fn in_time<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let _permit = self.waiting.try_acquire().map_err(|_| Error::Busy)?;
        timeout(DEADLINE, work).await.map_err(|_| Error::Silent(DEADLINE.as_secs()))?
    }
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Provider({})", self.issuer())
    }
}

fn is_fit_issuer(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    let is_plain = url.query().is_none() && url.username().is_empty() && url.password().is_none();
    is_plain && (url.scheme() == "https" || (url.scheme() == "http" && is_loopback))
}
