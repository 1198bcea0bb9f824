//! Writes each message's `Texts`.

use std::fmt::{Error, Write};

use prost_reflect::{DescriptorPool, FieldDescriptor, Kind};

use crate::rules::{Form, Rules};

/// The last words of the names of fields that hold an identifier.
const IDENTIFIER_ENDINGS: &[&str] = &[
    "commit", "digest", "family", "id", "ids", "key", "locale", "session", "sha", "status", "timezone",
];

/// The databases' own messages take no options.
const STORED_JSON: &[&str] = &[
    "powercontext.v1.StoredRevision.content",
    "powercontext.v1.StoredSource.content",
    "powercontext.v1.StoredSource.metadata",
];

pub fn generate(pool: &DescriptorPool) -> Result<String, Error> {
    let mut code = String::new();
    for message in pool.all_messages().filter(|it| it.package_name() == crate::PACKAGE) {
        let body: String = message.fields().filter_map(|field| visit(&field)).collect();
        writeln!(
            code,
            "impl Texts for {} {{ #[allow(unused_variables)] fn visit_texts(&mut self, visit: Visit) -> Checked {{ {body} Ok(()) }} }}",
            message.name()
        )?;
    }
    Ok(code)
}

/// The statement that visits one field, if it can hold a string.
fn visit(field: &FieldDescriptor) -> Option<String> {
    let (name, rules) = (field.name(), Rules::of(field));
    let call = match field.kind() {
        _ if rules.unstored => return None,
        Kind::Message(_) => "value.visit_texts(visit)".to_owned(),
        Kind::String => format!("visit(Text::{}, value)", kind(field, &rules)),
        _ => return None,
    };
    Some(if field.is_list() {
        format!(
            "for (i, value) in self.r#{name}.iter_mut().enumerate() {{ {call}.map_err(|v| v.within_item({name:?}, i))?; }}"
        )
    } else if field.supports_presence() {
        format!("if let Some(value) = &mut self.r#{name} {{ {call}.map_err(|v| v.within({name:?}))?; }}")
    } else {
        format!("let value = &mut self.r#{name}; {call}.map_err(|v| v.within({name:?}))?;")
    })
}

fn kind(field: &FieldDescriptor, rules: &Rules) -> String {
    let ending = field.name().rsplit('_').next().unwrap_or_default();
    let is_fixed_word = rules.constant.is_some() || rules.choices.is_some();
    let is_reference = ["SourceRef", "ArtifactRef"].contains(&field.parent_message().name());
    if rules.form == Form::Raw || STORED_JSON.contains(&field.full_name()) {
        "Json".into()
    } else if is_fixed_word || is_reference || IDENTIFIER_ENDINGS.contains(&ending) {
        "Identifier".into()
    } else {
        format!("Words({})", rules.text.map_or(u32::MAX, |(_, most)| most))
    }
}
