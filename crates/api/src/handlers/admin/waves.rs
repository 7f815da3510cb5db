//! The overview, and waves.

use http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shorthop_service::views::{Overview, Wave, WaveEffect};
use shorthop_service::{Error, MAX_SUBJECTS};

use super::{ADMIN, reply, texts};
use crate::endpoint::{Call, Endpoint, Operation};
use crate::input::Json;
use crate::reply::Reply;

const LISTED: u32 = 10_000;

pub(crate) fn endpoints() -> Vec<Endpoint> {
    vec![
        Operation {
            id: "adminOverview",
            method: Method::GET,
            path: "/admin/overview",
            summary: "Show the overview",
            description: "Gives new links by hour, the busiest new domains, waves, the length of \
                the report queue and the health of the feeds.",
            answers: &["The overview."],
            refusals: &[],
            ..ADMIN
        }
        .handled_by(overview),
        Operation {
            id: "adminListWaves",
            method: Method::GET,
            path: "/admin/waves",
            summary: "List waves",
            description: "Gives the open waves, then the held and the released ones.",
            answers: &["The waves."],
            refusals: &[],
            ..ADMIN
        }
        .handled_by(list),
        Operation {
            id: "adminHoldWaves",
            path: "/admin/waves/hold",
            summary: "Hold waves",
            description: "Disables the links without an owner that were made since each wave \
                began, and refuses more without a key. If one domain is no wave, nothing changes.",
            ..ADMIN
        }
        .handled_by(|call, request| set_held(call, request, true)),
        Operation {
            id: "adminReleaseWaves",
            path: "/admin/waves/release",
            summary: "Release waves",
            description: "Lifts their holds. For a day, their domains cannot be waves again.",
            ..ADMIN
        }
        .handled_by(|call, request| set_held(call, request, false)),
    ]
}

/// Some waves.
#[derive(Deserialize, JsonSchema)]
#[schemars(example = json!({ "domains": ["prize.example"] }))]
struct WavesRequest {
    /// Their domains.
    #[schemars(with = "Vec<String>", length(min = 1, max = MAX_SUBJECTS))]
    domains: Option<Value>,
}

/// The waves that are known.
#[derive(Serialize, JsonSchema)]
struct WaveList {
    /// The latest 10,000 in each state.
    waves: Vec<Wave>,
}

/// What became of some waves.
#[derive(Serialize, JsonSchema)]
struct WaveEffects {
    /// One for each, in order.
    waves: Vec<WaveEffect>,
}

async fn overview(call: Call, (): ()) -> Result<Reply<Overview>, Error> {
    reply(call.operator()?.overview().await?)
}

async fn list(call: Call, (): ()) -> Result<Reply<WaveList>, Error> {
    reply(WaveList { waves: call.operator()?.waves(LISTED).await? })
}

async fn set_held(
    call: Call,
    Json(request): Json<WavesRequest>,
    held: bool,
) -> Result<Reply<WaveEffects>, Error> {
    let domains = texts(request.domains.as_ref(), "domains")?;
    reply(WaveEffects { waves: call.operator()?.set_waves_held(&domains, held).await? })
}
