//! What is stored about whom.

use askama::Template;

use crate::request::{Outcome, PageRequest};

#[derive(Template)]
#[template(path = "public/privacy.html")]
struct Privacy;

pub(crate) async fn show(req: &PageRequest<'_>) -> Outcome {
    Ok(req.page("Privacy", &Privacy))
}
