//! Reaching the certificate authority, and our account with it.

use std::pin::Pin;

use bytes::Bytes;
use http::Request;
use http_body_util::Limited;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use instant_acme::{Account, BodyWrapper, BytesResponse, Error, HttpClient, NewAccount};
use shorthop_storage::{Certificates, Store};

/// A certificate chain takes a few kilobytes, and no other reply is longer.
const MAX_REPLY_BYTES: usize = 1 << 20;

/// An ACME server. The operator chose it, so its address may be private.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Authority {
    /// The URL of its directory.
    pub directory: String,
    /// A `mailto:` URL, or empty.
    pub contact: String,
}

struct Web(Client<HttpsConnector<HttpConnector>, BodyWrapper<Bytes>>);

impl Authority {
    /// The stored account, or a new one, which agrees to the authority's terms.
    pub(crate) async fn account(&self, store: &Store) -> Result<Account, Error> {
        let (builder, stored) =
            (Account::builder_with_http(Box::new(Web::new())), Certificates::of(store));
        let credentials = stored.account(&self.directory, &self.contact).await.map_err(other)?;
        if let Some(credentials) = credentials.and_then(|json| serde_json::from_str(&json).ok()) {
            return builder.from_credentials(credentials).await;
        }
        let contact = Vec::from_iter(Some(self.contact.as_str()).filter(|it| !it.is_empty()));
        let wanted = NewAccount {
            contact: &contact,
            terms_of_service_agreed: true,
            only_return_existing: false,
        };
        let (account, credentials) = builder.create(&wanted, self.directory.clone(), None).await?;
        let json = serde_json::to_string(&credentials)?;
        stored.set_account(&self.directory, &self.contact, Some(json)).await.map_err(other)?;
        Ok(account)
    }

    /// Has the next order make a new account.
    pub(crate) async fn forget_account(&self, store: &Store) -> Result<(), Error> {
        Certificates::of(store)
            .set_account(&self.directory, &self.contact, None)
            .await
            .map_err(other)
    }
}

impl Web {
    fn new() -> Self {
        let connector = HttpsConnectorBuilder::new()
            .with_tls_config(shorthop_tls::client_config(shorthop_tls::system_roots()))
            .https_only()
            .enable_http1()
            .build();
        Self(Client::builder(TokioExecutor::new()).build(connector))
    }
}

impl HttpClient for Web {
    fn request(
        &self,
        request: Request<BodyWrapper<Bytes>>,
    ) -> Pin<Box<dyn Future<Output = Result<BytesResponse, Error>> + Send>> {
        let sent = self.0.request(request);
        Box::pin(async {
            let response = sent.await.map_err(other)?;
            Ok(response.map(|body| Limited::new(body, MAX_REPLY_BYTES)).into())
        })
    }
}

pub(crate) fn other(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::Other(cause.into())
}
