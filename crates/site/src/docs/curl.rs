//! An operation as a command that can be pasted into a shell.

use serde_json::Value;

use super::examples::Example;
use super::json::{entries, text};

pub(super) struct Curl<'a> {
    pub(super) method: &'a str,
    pub(super) needs_key: bool,
    pub(super) parameters: &'a [&'a Value],
    /// The request body's media type object; null if there is no body.
    pub(super) body: &'a Value,
}

impl Curl<'_> {
    /// The command for `url`, in which path parameters stand in braces.
    pub(super) fn line(&self, url: &str, own: &Example) -> String {
        let (mut url, mut options) = (url.to_owned(), Vec::new());
        if self.needs_key || own.with_key {
            options.push(r#"-H "Authorization: Bearer $API_KEY""#.to_owned());
        }
        for parameter in self.parameters.iter().filter(|it| it["required"] == true) {
            let name = text(&parameter["name"]);
            let value = own.parameters.get(name).or_else(|| example(parameter)).map_or_else(
                || name.to_uppercase(),
                |value| value.as_str().map_or_else(|| value.to_string(), str::to_owned),
            );
            if parameter["in"] == "path" {
                url = url.replace(&format!("{{{name}}}"), &value);
            } else {
                options.push(format!("-G --data-urlencode {}", quoted(&format!("{name}={value}"))));
            }
        }
        let mut body = example(self.body).cloned();
        if let Some(body) = &mut body {
            if let Value::Object(fields) = body {
                fields.extend(entries(&own.body).map(|(name, it)| (name.to_owned(), it.clone())));
            }
            options.push("-H 'Content-Type: application/json'".to_owned());
            options.push(format!("-d {}", quoted(&body.to_string())));
        }
        let start = match (self.method, body) {
            ("GET", None) | ("POST", Some(_)) => format!("curl {}", quoted(&url)),
            (method, _) => format!("curl -X {method} {}", quoted(&url)),
        };
        options.insert(0, start);
        options.join(" \\\n  ")
    }
}

fn example(holder: &Value) -> Option<&Value> {
    ["/example", "/schema/example", "/schema/examples/0"].iter().find_map(|at| holder.pointer(at))
}

fn quoted(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || ":/._-".contains(c)) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
