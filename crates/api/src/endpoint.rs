//! What the table says of each endpoint. What it takes and gives follows from its handler's types.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::{BoxFuture, ready};
use futures_util::{FutureExt, TryFutureExt};
use http::Method;
use shorthop_domain::Scopes;
use shorthop_http::Response;
use shorthop_service::{BaseUrl, Caller, Error, ErrorCode, Scope, Shortener};
use shorthop_status::Monitor;

use crate::input::{Incoming, Input, Takes};
use crate::reply::{Output, Success};

/// The part of an endpoint's description that does not follow from its handler's types.
pub(crate) struct Operation {
    pub(crate) id: &'static str,
    pub(crate) method: Method,
    /// Relative to the API's base, with at most one parameter.
    pub(crate) path: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) description: &'static str,
    pub(crate) key: Key,
    /// The meaning of each success that the handler's output has.
    pub(crate) answers: &'static [&'static str],
    /// Besides those that follow from `key` and the handler's input.
    pub(crate) refusals: &'static [ErrorCode],
}

pub(crate) struct Endpoint {
    pub(crate) operation: Operation,
    pub(crate) takes: Takes,
    pub(crate) successes: Vec<Success>,
    pub(crate) handler: Box<Handler>,
}

type Handler =
    dyn Fn(Call, &Incoming<'_>) -> BoxFuture<'static, Result<Response, Error>> + Send + Sync;

/// What an endpoint makes of an API key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Key {
    /// No key is read, and no limit applies.
    Ignored,
    /// Anyone may call it. A key only chooses the limits.
    Optional,
    /// The caller needs this scope. A key is required unless keyless callers have the scope.
    For(Scope),
}

/// What every handler is given.
pub(crate) struct Call {
    pub(crate) state: Arc<State>,
    pub(crate) caller: Caller,
}

/// What all requests share.
#[derive(Debug)]
pub(crate) struct State {
    pub(crate) shortener: Shortener,
    pub(crate) monitor: Monitor,
    pub(crate) description: Bytes,
    /// Where invitations are opened.
    pub(crate) site_base: BaseUrl,
}

impl Operation {
    pub(crate) fn handled_by<I, O, F>(self, handler: fn(Call, I) -> F) -> Endpoint
    where
        I: Input + 'static,
        O: Output + 'static,
        F: Future<Output = Result<O, Error>> + Send + 'static,
    {
        let (mut takes, successes) = (Takes::default(), O::successes());
        I::describe(&mut takes);
        assert_eq!(successes.len(), self.answers.len(), "{} explains each success", self.id);
        let handler = Box::new(move |call, request: &Incoming<'_>| match I::read(request) {
            Ok(input) => handler(call, input).map_ok(O::into_response).boxed(),
            Err(refusal) => ready(Err(refusal.into())).boxed(),
        });
        Endpoint { operation: self, takes, successes, handler }
    }
}

impl Endpoint {
    /// Every code that it can refuse with.
    pub(crate) fn error_codes(&self) -> Vec<ErrorCode> {
        use ErrorCode::*;
        let mut codes = [self.operation.refusals, &[Internal, Overloaded]].concat();
        if self.operation.key != Key::Ignored {
            codes.extend([InvalidKey, RateLimited]);
        }
        if matches!(self.operation.key, Key::For(_)) {
            codes.push(Forbidden);
        }
        if self.takes.body.is_some() {
            codes.extend([InvalidJson, TooLarge, RequestTimeout]);
        }
        codes.sort_unstable();
        codes.dedup();
        codes
    }
}

impl Key {
    pub(crate) fn is_required(self) -> bool {
        matches!(self, Self::For(scope) if !Scopes::KEYLESS.has(scope))
    }
}

impl Call {
    pub(crate) fn shortener(&self) -> &Shortener {
        &self.state.shortener
    }
}
