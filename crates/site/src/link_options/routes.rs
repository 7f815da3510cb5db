//! A route as a row of inputs, and the rows as the JSON that the API takes.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use shorthop_domain::{Route, System, trim_pasted};
use shorthop_service::input::number_in;

use crate::fields::Fields;

/// What was typed, whether or not it is a good route.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct RouteRow {
    pub(super) url: String,
    systems: Vec<String>,
    devices: Vec<String>,
    pub(super) countries: Vec<String>,
    pub(super) languages: Vec<String>,
    percent: Value,
}

impl RouteRow {
    /// Its ticks are in the order in which a browser sends them back.
    pub(super) fn of(route: &Route) -> Self {
        let systems = System::ALL.iter().filter(|it| route.systems.contains(it));
        let devices = Route::DEVICES.iter().filter(|it| route.devices.contains(it));
        Self {
            url: route.url.clone(),
            systems: systems.map(ToString::to_string).collect(),
            devices: devices.map(ToString::to_string).collect(),
            countries: route.countries.clone(),
            languages: route.languages.clone(),
            percent: route.percent.into(),
        }
    }

    /// The rows that are neither empty nor to be removed. `None` if the form has no rows.
    pub(super) fn posted(form: &Fields) -> Option<Vec<Self>> {
        form.find("route-1-url")?;
        let rows = (1..=Route::MAX_PER_LINK).filter_map(|number| {
            let name = |input: &str| format!("route-{number}-{input}");
            let words = |input| {
                let name = name(input);
                let words = form.all(&name).flat_map(|text| text.split([',', ';', ' ']));
                words.map(trim_pasted).filter(|it| !it.is_empty()).map(str::to_owned).collect()
            };
            let row = Self {
                url: trim_pasted(form.get(&name("url"))).to_owned(),
                systems: words("systems"),
                devices: words("devices"),
                countries: words("countries"),
                languages: words("languages"),
                percent: number_in(form.get(&name("percent"))),
            };
            (!row.is_empty() && form.find(&name("remove")).is_none()).then_some(row)
        });
        Some(rows.collect())
    }

    /// Empty for no rows.
    pub(super) fn to_json(rows: impl IntoIterator<Item = Self>) -> String {
        let rows = Vec::from_iter(rows);
        if rows.is_empty() { String::new() } else { serde_json::json!(rows).to_string() }
    }

    pub(super) fn from_json(json: &str) -> Vec<Self> {
        serde_json::from_str(json).unwrap_or_default()
    }

    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn is_ticked(&self, name: &str) -> bool {
        self.systems.iter().chain(&self.devices).any(|ticked| ticked == name)
    }

    pub(super) fn percent(&self) -> String {
        match &self.percent {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            number => number.to_string(),
        }
    }
}
