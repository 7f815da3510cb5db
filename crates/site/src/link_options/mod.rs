//! The options that the forms for a new link and for an edit keep folded away.

mod routes;
mod trial;

use askama::Template;
use jiff::Timestamp;
use shorthop_domain::{LinkOptions, Route, System, trim_pasted, with_parameters};

use self::routes::RouteRow;
pub(crate) use self::trial::is_trial;
use crate::fields::Fields;
use crate::request::PageRequest;

/// The API's fields, which [`as_the_api_takes`] makes of the inputs.
const FIELDS: [&str; 5] = ["forward_query", "starts_at", "max_clicks", "fallback_url", "routes"];

/// Each parameter of the UTM builder, with its label and an example.
const UTM: [(&str, &str, &str); 5] = [
    ("utm_source", "Source", "newsletter"),
    ("utm_medium", "Medium", "email"),
    ("utm_campaign", "Campaign", "spring-sale"),
    ("utm_term", "Term", ""),
    ("utm_content", "Content", ""),
];

#[derive(Template)]
#[template(path = "link_options.html")]
pub(crate) struct OptionsFold<'a> {
    req: &'a PageRequest<'a>,
    forward_query: bool,
    starts_at: String,
    max_clicks: String,
    fallback_url: String,
    /// The routes, and then as many empty rows as there is room for.
    rows: Vec<RouteRow>,
    /// Where the visitor in the form would go, if that was asked.
    trial: Option<Vec<(String, u8)>>,
    /// The label of a button that sends the form, where its own is far above.
    button: Option<&'static str>,
    is_open: bool,
}

impl<'a> OptionsFold<'a> {
    /// `value` gives what the form holds for `url` and for each of [`FIELDS`].
    pub(crate) fn new<'v>(
        req: &'a PageRequest<'a>,
        value: impl Fn(&str) -> &'v str,
        button: Option<&'static str>,
    ) -> Self {
        let mut rows = RouteRow::from_json(value("routes"));
        if req.caller.may_route_and_cap() {
            rows.resize_with(Route::MAX_PER_LINK, RouteRow::default);
        } else if rows.is_empty() && RouteRow::posted(&req.form).is_some() {
            // A form without any row would leave the routes as they are, and not remove them.
            rows.push(RouteRow::default());
        }
        let routing = ["url", "routes"].map(|name| (name, value(name)));
        let trial = is_trial(req).then(|| req.attempt(trial::run(req, routing))).flatten();
        let has_utm = UTM.iter().any(|(name, ..)| !req.form.get(name).is_empty());
        Self {
            req,
            forward_query: !value("forward_query").is_empty(),
            starts_at: value("starts_at").to_owned(),
            max_clicks: value("max_clicks").to_owned(),
            fallback_url: value("fallback_url").to_owned(),
            rows,
            trial,
            button,
            is_open: has_utm || is_trial(req) || FIELDS.iter().any(|it| !value(it).is_empty()),
        }
    }
}

/// Each of [`FIELDS`], as [`as_the_api_takes`] gives it for a form that shows `options`.
pub(crate) fn values_of(options: &LinkOptions) -> impl Iterator<Item = (&'static str, String)> {
    let values = [
        if options.forward_query { "on" } else { "" }.to_owned(),
        time_input(options.starts_at),
        options.max_clicks.map(|cap| cap.to_string()).unwrap_or_default(),
        options.fallback_url.clone().unwrap_or_default(),
        RouteRow::to_json(options.routes.iter().map(RouteRow::of)),
    ];
    FIELDS.into_iter().zip(values)
}

/// As a `datetime-local` input takes it, in UTC.
pub(crate) fn time_input(time: Option<Timestamp>) -> String {
    time.map(|time| time.strftime("%Y-%m-%dT%H:%M").to_string()).unwrap_or_default()
}

/// A posted form with its rows of routes as one field, and its UTM parameters in its `url`.
pub(crate) fn as_the_api_takes(posted: &Fields) -> Fields {
    let mut fields = posted.clone();
    // A box that is not ticked is not sent, but the input beside it always is.
    if posted.find("fallback_url").is_some() {
        fields.set("forward_query", posted.get("forward_query").to_owned());
    }
    if let Some(rows) = RouteRow::posted(posted) {
        fields.set("routes", RouteRow::to_json(rows));
    }
    let typed = UTM.iter().map(|(name, ..)| (*name, trim_pasted(posted.get(name))));
    let parameters = Vec::from_iter(typed.filter(|(_, value)| !value.is_empty()));
    let url = trim_pasted(posted.get("url"));
    if !parameters.is_empty() && !url.is_empty() {
        fields.set("url", with_parameters(url, &parameters));
    }
    fields
}

fn system_name(system: &System) -> &'static str {
    match system {
        System::Ios => "iOS",
        System::Android => "Android",
        System::Windows => "Windows",
        System::Macos => "macOS",
        System::Linux => "Linux",
        _ => "Other",
    }
}
