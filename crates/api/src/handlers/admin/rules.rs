//! Blocks and allows.

use http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shorthop_domain::RuleKind;
use shorthop_service::ErrorCode::InvalidParameter;
use shorthop_service::views::{Rule, RuleEffect};
use shorthop_service::{Error, MAX_SUBJECTS, Refusal, RuleForm};

use super::{ADMIN, flag, reply, texts};
use crate::endpoint::{Call, Endpoint, Operation};
use crate::input::Json;
use crate::reply::Reply;

pub(crate) fn endpoints() -> Vec<Endpoint> {
    vec![
        Operation {
            id: "adminListRules",
            method: Method::GET,
            path: "/admin/rules",
            summary: "List blocks and allows",
            description: "Gives them all, newest first.",
            answers: &["The rules."],
            refusals: &[],
            ..ADMIN
        }
        .handled_by(list),
        Operation {
            id: "adminAddRules",
            path: "/admin/rules",
            summary: "Add blocks or allows",
            description: "Brings existing links into line. If one subject is unusable, nothing changes.",
            refusals: &[InvalidParameter],
            ..ADMIN
        }
        .handled_by(add),
        Operation {
            id: "adminPreviewRules",
            path: "/admin/rules/preview",
            summary: "Count what blocks or allows would change",
            description: "Counts for each subject alone, and changes nothing.",
            answers: &["What would be done."],
            refusals: &[InvalidParameter],
            ..ADMIN
        }
        .handled_by(preview),
        Operation {
            id: "adminRemoveRules",
            path: "/admin/rules/remove",
            summary: "Remove blocks or allows",
            description: "Takes what added them. If one does not exist, nothing changes.",
            ..ADMIN
        }
        .handled_by(remove),
    ]
}

/// Some rules of one kind.
#[derive(Deserialize, JsonSchema)]
#[schemars(example = json!({ "kind": "block", "subjects": ["phish.example"] }))]
struct RulesRequest {
    /// A block refuses and disables links. An allow overrides the feeds, and is never a wave.
    #[schemars(with = "String", extend("enum" = ["block", "allow"]))]
    kind: Option<Value>,
    /// Domains, which cover their subdomains; or, for blocks, URLs.
    #[schemars(with = "Vec<String>", length(min = 1, max = MAX_SUBJECTS))]
    subjects: Option<Value>,
    /// True has a block cover every URL that begins with its subject.
    #[schemars(with = "Option<bool>")]
    prefix: Option<Value>,
    /// True has a block refuse only new links without a key. It may then name a top-level domain.
    #[schemars(with = "Option<bool>")]
    anonymous: Option<Value>,
}

/// The operator's rules.
#[derive(Serialize, JsonSchema)]
struct RuleList {
    /// The blocks.
    blocks: Vec<Rule>,
    /// The allows.
    allows: Vec<Rule>,
}

/// What some rules change.
#[derive(Serialize, JsonSchema)]
struct RuleEffects {
    /// One for each distinct subject, in order.
    rules: Vec<RuleEffect>,
}

async fn list(call: Call, (): ()) -> Result<Reply<RuleList>, Error> {
    let operator = call.operator()?;
    let blocks = operator.rules(RuleKind::Block).await?;
    reply(RuleList { blocks, allows: operator.rules(RuleKind::Allow).await? })
}

async fn add(call: Call, Json(sent): Json<RulesRequest>) -> Result<Reply<RuleEffects>, Error> {
    let (form, subjects) = sent.read()?;
    reply(RuleEffects {
        rules: call.operator()?.add_rules(form, &subjects).await.map_err(rename_field)?,
    })
}

async fn preview(call: Call, Json(sent): Json<RulesRequest>) -> Result<Reply<RuleEffects>, Error> {
    let (form, subjects) = sent.read()?;
    reply(RuleEffects {
        rules: call.operator()?.preview_rules(form, &subjects).await.map_err(rename_field)?,
    })
}

async fn remove(call: Call, Json(sent): Json<RulesRequest>) -> Result<Reply<RuleEffects>, Error> {
    let (form, subjects) = sent.read()?;
    reply(RuleEffects {
        rules: call.operator()?.remove_rules(form, &subjects).await.map_err(rename_field)?,
    })
}

/// The use cases call the field `subject`, and the body calls it `subjects`.
fn rename_field(error: Error) -> Error {
    match error.refusal().field() {
        Some("subject") => error.refusal().clone().on("subjects").into(),
        _ => error,
    }
}

impl RulesRequest {
    fn read(&self) -> Result<(RuleForm, Vec<&str>), Refusal> {
        let prefix = flag(self.prefix.as_ref(), "prefix")?;
        let anonymous = flag(self.anonymous.as_ref(), "anonymous")?;
        let refuse = |message| Err(Refusal::new(InvalidParameter, message).on("kind"));
        let form = match self.kind.as_ref().and_then(Value::as_str) {
            Some("block") => RuleForm::block(prefix, anonymous),
            Some("allow") if !prefix && !anonymous => RuleKind::Allow.into(),
            Some("allow") => return refuse("Only a block can be for a prefix, or anonymous."),
            _ => return refuse("The kind must be block or allow."),
        };
        Ok((form, texts(self.subjects.as_ref(), "subjects")?))
    }
}
