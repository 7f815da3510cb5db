//! What is stored about whom.

use askama::Template;

use crate::visit::{Outcome, Visit};

#[derive(Template)]
#[template(path = "public/privacy.html")]
struct Privacy;

pub(crate) async fn show(v: &Visit<'_>) -> Outcome {
    Ok(v.page("Privacy", &Privacy))
}
