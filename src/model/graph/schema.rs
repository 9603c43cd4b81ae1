//! Generates the JSON Schema of a graph and the hook reference from the deserialized types.

use std::borrow::Cow;
use std::fmt::Write;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;

use super::raw::{RawGraph, RawHook};
use super::runner_hooks;
use crate::base::diagnostic::Severity;
use crate::model::hooks;

pub(crate) fn generate_graph_schema() -> Schema {
    generate_schema::<RawGraph>()
}

pub(crate) fn generate_schema<T: JsonSchema>() -> Schema {
    SchemaSettings::draft07()
        .with_transform(schemars::transform::RecursiveTransform(disallow_null))
        .into_generator()
        .into_root_schema_for::<T>()
}

/// Returns a description of each hook and its parameters.
pub(crate) fn describe_hooks() -> String {
    let mut output = String::new();
    for kind in hooks::HOOK_KINDS {
        let schema = (kind.generate_schema)(&mut SchemaGenerator::default()).to_value();
        let get_description = |value: &Value| value["description"].as_str().unwrap_or_default().to_owned();
        let _ = writeln!(output, "{}\n  {}", kind.names.join(", or "), get_description(&schema));
        for (name, parameter) in schema["properties"].as_object().into_iter().flatten() {
            let suffix = match &parameter["default"] {
                Value::Bool(true) => " On by default.",
                _ if is_required(&schema, name) => " Required.",
                _ => "",
            };
            let _ = writeln!(output, "    {name:<16} {}{suffix}", get_description(parameter));
        }
    }
    output
}

fn is_required(schema: &Value, name: &str) -> bool {
    schema["required"].as_array().is_some_and(|required| required.iter().any(|key| key == name))
}

/// Removes `null` from the types that `schema` allows: an optional key can be omitted, but not left blank.
fn disallow_null(schema: &mut Schema) {
    for key in ["type", "enum", "anyOf"] {
        if let Some(Value::Array(choices)) = schema.get_mut(key) {
            choices.retain(|choice| !(choice.is_null() || choice == "null" || choice["type"] == "null"));
        }
    }
}

impl JsonSchema for RawHook {
    fn schema_name() -> Cow<'static, str> {
        "hook".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let severity = generator.subschema_for::<Severity>();
        let kinds = hooks::HOOK_KINDS.iter().map(|kind| (kind.names, (kind.generate_schema)(generator)));
        let (mut alternatives, runner_hook_names) = (Vec::new(), runner_hooks::list_hook_names().collect::<Vec<_>>());
        for (names, parameters) in kinds.chain([(&runner_hook_names[..], json_schema!({}))]) {
            let needs_parameters = parameters.get("required").is_some();
            if !needs_parameters {
                alternatives.push(json_schema!({"enum": names}));
            }
            alternatives.push(json_schema!({
                "type": "object",
                "properties": {"hook": {"enum": names}, "with": parameters, "severity": severity},
                "required": if needs_parameters { vec!["hook", "with"] } else { vec!["hook"] },
                "additionalProperties": false,
            }));
        }
        json_schema!({"anyOf": alternatives})
    }
}
