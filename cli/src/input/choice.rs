//! An enum's value as people type it: in any letter case, with hyphens, underscores or spaces.

use std::{borrow::Cow, ffi::OsStr, marker::PhantomData};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser, ValueParserFactory};
use powercontext_model::{Error, Result};
use powercontext_proto::Named;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

/// As a flag its values are listed and completed, and as a tool's field they are its schema's `enum`.
#[derive(Clone, Copy)]
pub struct Choice<E>(pub E);

fn find<E: Named>(typed: &str) -> Option<E> {
    E::from_name(&typed.trim().to_lowercase().replace(['-', ' '], "_"))
}

fn rule<E: Named>() -> String {
    format!("must be one of {}", E::NAMES.join(", "))
}

pub fn named<E: Named>(field: &str, typed: &str) -> Result<E> {
    find(typed).ok_or_else(|| Error::invalid(field, &rule::<E>()))
}

pub fn numbers<E: Named>(field: &str, names: &[String]) -> Result<Vec<i32>> {
    names.iter().map(|name| named::<E>(field, name).map(E::into)).collect()
}

/// The parser for a flag that keeps the value's name as a string.
pub fn choice<E: Named + Send + Sync + 'static>() -> impl TypedValueParser<Value = String> {
    Parser::<E>(PhantomData).map(|Choice(value)| value.name().to_owned())
}

#[derive(Clone)]
pub struct Parser<E>(PhantomData<E>);

fn spellings<E: Named>() -> impl Iterator<Item = PossibleValue> {
    E::NAMES.iter().map(|name| PossibleValue::new(name.replace('_', "-")))
}

impl<E: Named + Send + Sync + 'static> TypedValueParser for Parser<E> {
    type Value = Choice<E>;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        typed: &OsStr,
    ) -> Result<Choice<E>, clap::Error> {
        if let Some(value) = typed.to_str().and_then(find) {
            return Ok(Choice(value));
        }
        // clap's own parser words the refusal, with the values and the nearest one.
        let refusal = PossibleValuesParser::new(spellings::<E>()).parse_ref(command, arg, typed);
        Err(refusal.expect_err("every listed spelling is found"))
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(spellings::<E>()))
    }
}

impl<E> ValueParserFactory for Choice<E> {
    type Parser = Parser<E>;

    fn value_parser() -> Parser<E> {
        Parser(PhantomData)
    }
}

impl<'de, E: Named> Deserialize<'de> for Choice<E> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let typed = serde_json::Value::deserialize(deserializer)?;
        let value = typed.as_str().and_then(find);
        value.map(Self).ok_or_else(|| de::Error::custom(rule::<E>()))
    }
}

impl<E: Named> JsonSchema for Choice<E> {
    fn schema_name() -> Cow<'static, str> {
        std::any::type_name::<E>().into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "enum": E::NAMES})
    }
}
