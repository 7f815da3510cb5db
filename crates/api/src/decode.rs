//! Reading bodies as clients really send them.

use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use shorthop_service::{ErrorCode, Refusal, input};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    Json,
    JsonOrForm,
}

pub(crate) fn body<T: DeserializeOwned>(
    bytes: &[u8],
    media_type: &str,
    encoding: Encoding,
) -> Result<T, Refusal> {
    let text = std::str::from_utf8(bytes).map_err(|_| unreadable("The body is not UTF-8."))?;
    let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let fields = if text.is_empty() {
        Map::new()
    } else if encoding == Encoding::JsonOrForm && is_form(text, &media_type.to_ascii_lowercase()) {
        if percent_decode_str(text).decode_utf8().is_err() {
            return Err(unreadable("The form is not UTF-8. A % in a value is written %25."));
        }
        return input::from_form(form_urlencoded::parse(text.as_bytes()));
    } else {
        match serde_json::from_str(text) {
            Ok(Value::Object(fields)) => fields,
            Ok(_) => return Err(unreadable("The body must be a JSON object.")),
            Err(_) if media_type.starts_with("multipart/") => {
                return Err(unreadable("A multipart body is not read. Send JSON."));
            }
            Err(error) => return Err(unreadable(format!("The body is not valid JSON: {error}."))),
        }
    };
    input::from_json(fields)
}

/// `curl -d` labels JSON as a form, and a bare `fetch` labels both as text.
fn is_form(text: &str, media_type: &str) -> bool {
    let unlabelled = media_type.is_empty() || media_type.starts_with("text/plain");
    !text.starts_with(['{', '[', '"'])
        && (media_type.starts_with("application/x-www-form-urlencoded")
            || (unlabelled && text.contains('=')))
}

fn unreadable(message: impl Into<String>) -> Refusal {
    Refusal::new(ErrorCode::InvalidJson, message.into())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    const FORM: &str = "application/x-www-form-urlencoded";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_value_survives_each_encoding_and_label(url: String, lead in "\u{feff}?[ \r\n]{0,2}") {
            let json = format!("{lead}{}", json!({ "url": url }));
            let form = form_urlencoded::Serializer::new(String::new()).append_pair("url", &url).finish();
            let sent = [(&json, "application/json"), (&json, FORM), (&json, ""), (&form, FORM), (&form, "text/plain")];
            for (text, media_type) in sent {
                let read: Value = body(text.as_bytes(), media_type, Encoding::JsonOrForm).unwrap();
                prop_assert_eq!(&read["url"], &url);
            }
        }

        #[test]
        fn any_bytes_are_an_object_or_invalid_json(bytes in prop::collection::vec(prop::sample::select(b"{}[]\":,=&%f1 \xff"), 0..12)) {
            match body::<Value>(&bytes, FORM, Encoding::JsonOrForm) {
                Ok(read) => prop_assert!(read.is_object()),
                Err(refusal) => prop_assert_eq!(refusal.code(), ErrorCode::InvalidJson),
            }
        }
    }
}
