//! Reads the options and comments of the .proto files.

use prost_reflect::{DescriptorPool, DynamicMessage, EnumDescriptor, FieldDescriptor, FileDescriptor, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Plain,
    Time,
    Raw,
    Checks,
    Hidden,
    Text,
}

/// A field's options, which `options.proto` explains.
pub struct Rules {
    /// The kind of text, and its greatest length.
    pub text: Option<(&'static str, u32)>,
    pub constant: Option<String>,
    pub required: bool,
    pub items: Option<u32>,
    pub unique: bool,
    pub min: Option<i64>,
    pub max: Option<i64>,
    pub form: Form,
    pub omit: bool,
    pub alias: Option<String>,
    pub choices: Option<String>,
    pub unstored: bool,
}

impl Rules {
    pub fn of(field: &FieldDescriptor) -> Self {
        let options = field.options();
        let get = |name: &str| option(field.parent_pool(), &options, name);
        let string = |name: &str| get(name).and_then(|value| value.as_str().map(str::to_owned));
        let forms = [
            Form::Plain,
            Form::Time,
            Form::Raw,
            Form::Checks,
            Form::Hidden,
            Form::Text,
        ];
        Self {
            text: ["prose", "id", "verbatim"]
                .into_iter()
                .find_map(|kind| Some((kind, get(kind)?.as_u32()?))),
            constant: string("constant"),
            required: get("required").is_some(),
            items: get("items").and_then(|value| value.as_u32()),
            unique: get("unique").is_some(),
            min: get("min").and_then(|value| value.as_i64()),
            max: get("max").and_then(|value| value.as_i64()),
            form: forms[get("form").and_then(|value| value.as_enum_number()).unwrap_or(0) as usize],
            omit: get("omit").is_some(),
            alias: string("alias"),
            choices: string("choices"),
            unstored: get("unstored").is_some(),
        }
    }
}

fn option(pool: &DescriptorPool, options: &DynamicMessage, name: &str) -> Option<Value> {
    let extension = pool
        .get_extension_by_name(&format!("{}.{name}", crate::PACKAGE))
        .expect("options.proto has it");
    options
        .has_extension(&extension)
        .then(|| options.get_extension(&extension).into_owned())
}

pub fn enums(pool: &DescriptorPool) -> impl Iterator<Item = EnumDescriptor> {
    pool.all_enums()
        .filter(|kind| kind.package_name() == crate::PACKAGE && kind.name() != "Form")
}

/// The JSON names of an enum's values, which count from 1.
pub fn names(kind: &EnumDescriptor) -> Vec<String> {
    let prefix = snake_case(kind.name()).len() + 1;
    let values = kind.values().skip(1).zip(1..);
    values
        .map(|(value, number)| {
            assert_eq!(value.number(), number, "{} leaves a gap in its numbers", kind.name());
            let spelling = option(kind.parent_pool(), &value.options(), "spelling");
            spelling
                .and_then(|s| s.as_str().map(str::to_owned))
                .unwrap_or(value.name()[prefix..].to_lowercase())
        })
        .collect()
}

pub fn comment(file: &FileDescriptor, path: &[i32]) -> Option<String> {
    let locations = &file.file_descriptor_proto().source_code_info.as_ref()?.location;
    let text = locations
        .iter()
        .find(|location| location.path == path)?
        .leading_comments
        .as_ref()?;
    Some(text.split_whitespace().collect::<Vec<_>>().join(" "))
}

pub fn snake_case(name: &str) -> String {
    let words = name
        .chars()
        .flat_map(|c| [c.is_uppercase().then_some('_'), Some(c.to_ascii_lowercase())]);
    words.flatten().skip(1).collect()
}
