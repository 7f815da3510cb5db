//! Showing where the link in a form would send a visitor, without saving it.

use shorthop_domain::{Country, Route, View, Visitor, trim_pasted};
use shorthop_service::input;

use crate::problem::Problem;
use crate::request::PageRequest;

/// Whether the form was sent only to ask that.
pub(crate) fn is_trial(req: &PageRequest<'_>) -> bool {
    req.form.find("try").is_some()
}

/// Each URL that the link with these `fields` would give, with its percentage of such visitors.
pub(super) fn run(
    req: &PageRequest<'_>,
    fields: [(&str, &str); 2],
) -> Result<Vec<(String, u8)>, Problem> {
    // The visitor is described as a route's are, and with the same errors.
    let mut who = Route::default();
    let inputs = ["try_system", "try_device", "try_country", "try_language"];
    for (list, input) in Route::LISTS.into_iter().zip(inputs) {
        let value = trim_pasted(req.form.get(input));
        if !value.is_empty() {
            who.add(list, value).map_err(|error| Problem::invalid(error.to_string()).on(input))?;
        }
    }
    let anyone = Visitor::asking_for(View::Redirect);
    let visitor = Visitor {
        system: who.systems.first().copied(),
        device: who.devices.first().copied().unwrap_or(anyone.device),
        country: who.countries.first().and_then(|code| Country::parse(code.as_bytes())),
        language: who.languages.first().map_or("", String::as_str),
        ..anyone
    };
    Ok(req.shortener().rehearse(&input::from_form(fields)?, visitor)?)
}
