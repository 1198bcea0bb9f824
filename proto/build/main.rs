//! Generates the messages and services, and from the rules in `options.proto` their JSON form, checks and schemas.

mod checks;
mod rules;
mod schemas;
mod texts;

use std::{env, error::Error, fmt::Write, fs, path::PathBuf};

use prost_reflect::{DescriptorPool, FieldDescriptor, Kind, MessageDescriptor};
use rules::{Form, Rules};

const PACKAGE: &str = "powercontext.v1";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=powercontext");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut files: Vec<_> = fs::read_dir("powercontext/v1")?
        .map(|f| f.map(|f| f.path()))
        .collect::<Result<_, _>>()?;
    files.sort();
    let mut compiler = protox::Compiler::new(["."])?;
    compiler
        .include_source_info(true)
        .include_imports(true)
        .open_files(files)?;
    let pool = compiler.descriptor_pool();

    let mut builder = tonic_prost_build::configure().build_transport(false).bytes(".");
    for message in messages(&pool) {
        let derive = "#[derive(serde::Serialize, serde::Deserialize)] #[serde(default, expecting = \"an object\")]";
        builder = builder.message_attribute(format!(".{}", message.full_name()), derive);
        for field in message.fields() {
            builder = builder.field_attribute(format!(".{}", field.full_name()), serde_attribute(&field));
        }
    }
    for field in pool
        .all_messages()
        .flat_map(|message| message.fields().collect::<Vec<_>>())
    {
        if is_boxed(&field) {
            builder = builder.boxed(format!(".{}", field.full_name()));
        }
    }
    builder.compile_fds(compiler.file_descriptor_set())?;

    fs::write(out.join("descriptors.bin"), compiler.encode_file_descriptor_set())?;
    fs::write(out.join("checks.rs"), checks::generate(&pool)?)?;
    fs::write(out.join("texts.rs"), texts::generate(&pool)?)?;
    fs::write(out.join("methods.rs"), methods(&pool)?)?;
    fs::write(out.join("schemas.json"), schemas::generate(&pool).to_string())?;
    Ok(())
}

/// The messages that have a JSON form: all but the databases' own.
fn messages(pool: &DescriptorPool) -> impl Iterator<Item = MessageDescriptor> {
    pool.all_messages()
        .filter(|m| m.package_name() == PACKAGE && !m.parent_file().name().ends_with("storage.proto"))
}

/// A Scope's state has room for several Work events, which are large and mostly absent. Held inline, they would be
/// most of the memory that a report touches.
fn is_boxed(field: &FieldDescriptor) -> bool {
    let is_event = field.kind().as_message().is_some_and(|kind| kind.name() == "WorkEvent");
    is_event && !field.is_list()
}

fn serde_attribute(field: &FieldDescriptor) -> String {
    let rules = Rules::of(field);
    let item = match (rules.form, field.kind()) {
        (Form::Hidden, _) => return "#[serde(skip)]".into(),
        (Form::Time, _) => Some("crate::json::Time".to_owned()),
        (Form::Raw, _) => Some("crate::json::Raw".to_owned()),
        (Form::Text, _) => Some("crate::json::OrText".to_owned()),
        (_, Kind::Enum(kind)) => Some(format!("crate::json::Name<{}>", kind.name())),
        _ => None,
    };
    let adapter = match (item, rules.items) {
        _ if rules.form == Form::Checks => Some("crate::json::Checks".to_owned()),
        (item, Some(most)) => Some(format!(
            "crate::json::AtMost<{}, {most}>",
            item.unwrap_or("serde_with::Same".into())
        )),
        (Some(item), _) if field.is_list() => Some(format!("Vec<{item}>")),
        (Some(item), _) if field.supports_presence() => Some(format!("Option<{item}>")),
        (item, _) => item,
    };
    let parts = [
        adapter.map(|adapter| format!("with = \"serde_with::As::<{adapter}>\"")),
        rules
            .omit
            .then(|| "skip_serializing_if = \"crate::json::is_default\"".to_owned()),
        rules.alias.map(|alias| format!("alias = {alias:?}")),
    ];
    format!(
        "#[serde({})]",
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    )
}

fn methods(pool: &DescriptorPool) -> Result<String, std::fmt::Error> {
    let mut code = String::from("&[");
    for service in pool.services() {
        for method in service.methods() {
            let level = method
                .method_descriptor_proto()
                .options
                .as_ref()
                .and_then(|o| o.idempotency_level);
            writeln!(
                code,
                "Method {{ name: {:?}, path: \"/{}/{}\", summary: {:?}, request: {:?}, response: {:?}, read_only: {}, repeatable: {} }},",
                rules::snake_case(method.name()),
                service.full_name(),
                method.name(),
                rules::comment(&service.parent_file(), method.path()).unwrap_or_default(),
                method.input().name(),
                method.output().name(),
                level == Some(1),
                level.is_some(),
            )?;
        }
    }
    Ok(code + "]")
}
