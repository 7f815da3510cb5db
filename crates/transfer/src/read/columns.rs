//! Which column holds what.

use std::cell::OnceCell;
use std::fmt;

use shorthop_domain::trim_pasted;

use super::Choices;
use super::restriction::Hint;
use super::sources::{ANY, Field, Source, Target, plain};

/// Names that mean the short link only beside a certain name for the destination.
const SHORT_LINK_BESIDE: [(&str, &str); 3] =
    [("target", "address source"), ("destination", "source"), ("to", "from")];

pub(super) struct Columns {
    pub(super) names: Vec<String>,
    /// `None` for a column that nobody has explained.
    pub(super) fields: Vec<Option<Field>>,
    hints: OnceCell<Vec<Hint>>,
    pub(super) source: &'static Source,
    pub(super) url: usize,
    /// Whether one holds the addresses of the links' authors.
    pub(super) has_addresses: bool,
}

impl Columns {
    /// `None` unless there is a column of destinations, and each one that was chosen.
    pub(super) fn named(names: &[String], choices: &Choices) -> Option<Self> {
        let shown = |(at, name): (usize, &String)| match trim_pasted(name) {
            "" => format!("column {}", at + 1),
            name => shortened(name),
        };
        let names = Vec::from_iter(names.iter().enumerate().map(shown));
        let keys = Vec::from_iter(names.iter().map(|name| plain(name)));
        let (source, has_addresses) = (Source::of(&keys), keys.iter().any(|key| key == "ip"));
        let (fields, hints) = (vec![None; names.len()], OnceCell::new());
        let mut columns = Self { names, fields, hints, source, url: 0, has_addresses };

        for at in choices.ignored.iter().flat_map(|choice| chosen(choice, &keys)) {
            columns.fields[at] = Some(Field::Other);
        }
        for (field, choice) in [(Field::ShortLink, &choices.code), (Field::Url, &choices.url)] {
            if let Some(choice) = choice {
                columns.fields[chosen(choice, &keys).next()?] = Some(field);
            }
        }
        for &(field, wanted) in source.fields.iter().chain(ANY.fields) {
            if field != Field::Code || choices.code.is_none() {
                columns.assign(field, wanted, &keys);
            }
        }
        columns.url = columns.find(Field::Url).or_else(|| columns.mentioning_url())?;
        columns.fields[columns.url] = Some(Field::Url);
        let beside = SHORT_LINK_BESIDE.iter().find(|(name, _)| *name == keys[columns.url]);
        for wanted in [beside.map_or("", |(_, names)| names), "link url"] {
            columns.assign(Field::ShortLink, wanted, &keys);
        }
        Some(columns)
    }

    pub(super) fn find(&self, field: Field) -> Option<usize> {
        self.fields.iter().position(|it| *it == Some(field))
    }

    pub(super) fn has_codes(&self) -> bool {
        self.find(Field::Code).or(self.find(Field::ShortLink)).is_some()
    }

    /// How many columns there are, and how many of them are understood.
    pub(super) fn counts(&self) -> (usize, usize) {
        (self.names.len(), self.roles().count())
    }

    pub(super) fn is_header(&self, cells: &[String]) -> bool {
        cells.get(self.url).is_some_and(|cell| trim_pasted(cell) == self.names[self.url])
    }

    pub(super) fn hint(&self, at: usize) -> Hint {
        self.hints.get_or_init(|| self.names.iter().map(|name| Hint::of(name)).collect())[at]
    }

    fn assign(&mut self, field: Field, wanted: &str, keys: &[String]) {
        for name in wanted.split_ascii_whitespace() {
            for at in (0..keys.len()).filter(|&at| keys[at] == name) {
                if self.fields[at].is_none() && (field.may_repeat() || self.find(field).is_none()) {
                    self.fields[at] = Some(field);
                }
            }
        }
    }

    fn mentioning_url(&self) -> Option<usize> {
        self.names.iter().zip(&self.fields).position(|(name, field)| {
            let mut words = name.split(|c: char| !c.is_alphanumeric());
            field.is_none()
                && words.any(|word| word.eq_ignore_ascii_case("url"))
                && !name.to_lowercase().contains("short")
        })
    }

    fn roles(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let either = |one, other| self.find(one).or(self.find(other));
        let roles = [
            ("code", either(Field::Code, Field::ShortLink)),
            ("second code", self.find(Field::MoreLinks)),
            ("destination", Some(self.url)),
            ("creation time", self.find(Field::Created)),
            ("clicks", either(Field::Clicks, Field::AllVisits)),
            ("expiry", self.find(Field::Expiry)),
            ("status", self.find(Field::Status)),
            ("title", either(Field::Title, Field::Note)),
            ("tags", self.find(Field::Tags)),
            ("start", self.find(Field::Start)),
            ("cap", self.find(Field::Cap)),
            ("fallback", self.find(Field::Fallback)),
            ("forwarding", self.find(Field::ForwardQuery)),
        ];
        let targets = self.fields.iter().enumerate().filter_map(|(at, field)| match field {
            Some(Field::Target(target)) if *target != Target::VariantsEnd => Some(("routes", at)),
            _ => None,
        });
        roles.into_iter().filter_map(|(role, column)| Some((role, column?))).chain(targets)
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let roles = self.roles().map(|(role, at)| format!("{role} in {:?}", self.names[at]));
        f.write_str(&roles.collect::<Vec<_>>().join(", "))?;
        match self.source.name {
            "" => Ok(()),
            name => write!(f, ", as {name} writes them"),
        }
    }
}

/// A column's name as it is shown and chosen.
pub(super) fn shortened(name: &str) -> String {
    name.chars().take(40).collect()
}

/// The index that `choice` is the number of, if it is a number.
pub(super) fn numbered(choice: &str) -> Option<usize> {
    trim_pasted(choice).parse::<usize>().ok()?.checked_sub(1)
}

fn chosen(choice: &str, keys: &[String]) -> impl Iterator<Item = usize> {
    let name = plain(&shortened(trim_pasted(choice)));
    // A name such as `2024` is no number of a column.
    let number = numbered(choice).filter(|&at| at < keys.len());
    (0..keys.len()).filter(move |&at| number.map_or(keys[at] == name, |number| number == at))
}
