//! Reading JSON schemas as tables of fields.

use serde_json::Value;

use super::json::{entries, items, text};

/// Schemas may refer to each other in a circle.
const MAX_DEPTH: usize = 8;

/// An OpenAPI document, in which references are looked up.
#[derive(Clone, Copy)]
pub(super) struct Document<'a>(pub(super) &'a Value);

/// A property or a parameter.
pub(super) struct Field<'a> {
    pub(super) name: &'a str,
    pub(super) kind: Vec<Word<'a>>,
    pub(super) required: bool,
    pub(super) description: &'a str,
}

/// Part of the name of a type, such as `array of Link`.
pub(super) enum Word<'a> {
    Plain(&'a str),
    Literal(&'a str),
    Object(&'a str),
}

impl<'a> Document<'a> {
    /// What `value` refers to, or else `value`.
    pub(super) fn resolve(self, value: &'a Value) -> &'a Value {
        let pointer = text(&value["$ref"]).strip_prefix('#');
        pointer.and_then(|pointer| self.0.pointer(pointer)).unwrap_or(value)
    }

    pub(super) fn fields(self, schema: &'a Value) -> Vec<Field<'a>> {
        self.fields_within(schema, MAX_DEPTH)
    }

    fn fields_within(self, schema: &'a Value, depth: usize) -> Vec<Field<'a>> {
        let Some(depth) = depth.checked_sub(1) else { return Vec::new() };
        let own = entries(&schema["properties"]).map(|(name, property)| Field {
            name,
            kind: kind_of(property),
            required: items(&schema["required"]).any(|required| required == name),
            description: text(&property["description"]),
        });
        let referred = schema.get("$ref").map(|_| self.resolve(schema));
        let parts = referred.into_iter().chain(items(&schema["allOf"]));
        let mut fields: Vec<_> = parts.flat_map(|part| self.fields_within(part, depth)).collect();
        fields.extend(own);
        // A field of only one alternative is not always there.
        for field in alternatives(schema).flat_map(|part| self.fields_within(part, depth)) {
            if fields.iter().all(|known| known.name != field.name) {
                fields.push(Field { required: false, ..field });
            }
        }
        fields
    }
}

pub(super) fn kind_of(schema: &Value) -> Vec<Word<'_>> {
    if let Some((_, name)) = text(&schema["$ref"]).rsplit_once('/') {
        return vec![Word::Object(name)];
    }
    if let Some(item) = schema.get("items") {
        return [Word::Plain("array of")].into_iter().chain(kind_of(item)).collect();
    }
    let literals = items(&schema["enum"]).filter_map(Value::as_str);
    let mut choices: Vec<_> = literals.map(|literal| vec![Word::Literal(literal)]).collect();
    if choices.is_empty() {
        let types = [&schema["type"]].into_iter().chain(items(&schema["type"]));
        choices.extend(types.filter_map(Value::as_str).map(|name| vec![Word::Plain(name)]));
    }
    if choices.is_empty() {
        choices.extend(alternatives(schema).map(kind_of));
    }
    let separated =
        choices.into_iter().flat_map(|words| [Word::Plain("or")].into_iter().chain(words));
    separated.skip(1).collect()
}

fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    items(&schema["oneOf"]).chain(items(&schema["anyOf"]))
}
