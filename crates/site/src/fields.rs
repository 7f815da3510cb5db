//! The fields of a query or of a posted form.

#[derive(Clone, Default)]
pub(crate) struct Fields(Vec<(String, String)>);

impl Fields {
    /// Browsers send each line break of a text area as CRLF. It is one character again here.
    pub(crate) fn parse(encoded: &[u8]) -> Self {
        let pairs = form_urlencoded::parse(encoded);
        Self(pairs.map(|(name, value)| (name.into_owned(), value.replace("\r\n", "\n"))).collect())
    }

    /// `None` unless it is UTF-8: what a form says is stored, and must not be stored damaged.
    pub(crate) fn parse_form(encoded: &[u8]) -> Option<Self> {
        percent_encoding::percent_decode(encoded)
            .decode_utf8()
            .is_ok()
            .then(|| Self::parse(encoded))
    }

    /// The first field called `name`.
    pub(crate) fn find(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(found, _)| found == name).map(|(_, value)| value.as_str())
    }

    /// The same, with a missing field as an empty one.
    pub(crate) fn get(&self, name: &str) -> &str {
        self.find(name).unwrap_or_default()
    }

    /// Makes `value` that of the only field called `name`.
    pub(crate) fn set(&mut self, name: &str, value: String) {
        self.0.retain(|(found, _)| found != name);
        self.0.push((name.to_owned(), value));
    }

    /// Every field called `name`.
    pub(crate) fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.pairs().filter(move |(found, _)| *found == name).map(|(_, value)| value)
    }

    /// Each name and value, in order.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::Fields;

    #[test]
    fn what_was_typed_survives_a_browser_s_encoding() {
        let rng_seed = RngSeed::Fixed(7);
        let config = Config { rng_seed, failure_persistence: None, ..Config::default() };
        let checked = TestRunner::new(config).run(&"([^\r]|[\n&=+%]){0,40}", |typed| {
            let sent = form_urlencoded::Serializer::new(String::new())
                .append_pair("reason", &typed.replace('\n', "\r\n"))
                .finish();
            proptest::prop_assert_eq!(
                Fields::parse(sent.as_bytes()).get("reason").to_owned(),
                typed
            );
            Ok(())
        });
        checked.unwrap();
    }
}
