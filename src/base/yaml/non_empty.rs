//! A list that cannot be empty.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

/// One or more values. In YAML, a single value is read as a one-element list.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Vec<T>")]
pub(crate) struct NonEmpty<T>(Vec<T>);

impl<T> NonEmpty<T> {
    /// Returns the values of `list`, or an empty slice if `list` is `None`.
    pub(crate) fn slice_or_empty(list: &Option<Self>) -> &[T] {
        list.as_deref().unwrap_or_default()
    }
}

impl<T> TryFrom<Vec<T>> for NonEmpty<T> {
    type Error = &'static str;

    fn try_from(values: Vec<T>) -> Result<Self, Self::Error> {
        if values.is_empty() { Err("the list is empty, so there is nothing to check") } else { Ok(Self(values)) }
    }
}

impl<T> std::ops::Deref for NonEmpty<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: JsonSchema> JsonSchema for NonEmpty<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("NonEmpty{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let element_schema = generator.subschema_for::<T>();
        json_schema!({"anyOf": [{"type": "array", "items": element_schema, "minItems": 1}, element_schema]})
    }
}
