//! Writes each message's `Check`, and each enum's names.

use std::fmt::{Error, Write};

use prost_reflect::{DescriptorPool, FieldDescriptor, Kind};

use crate::rules::{self, Form, Rules};

pub fn generate(pool: &DescriptorPool) -> Result<String, Error> {
    let mut code = String::new();
    for kind in rules::enums(pool) {
        writeln!(
            code,
            "impl Named for {} {{ const NAMES: &[&str] = &{:?}; }}",
            kind.name(),
            rules::names(&kind)
        )?;
    }
    for message in crate::messages(pool) {
        let (mut constants, mut body) = (String::new(), String::new());
        for field in message.fields() {
            let rules = Rules::of(&field);
            if let Some(value) = &rules.constant {
                writeln!(
                    constants,
                    "pub const {}: &str = {value:?};",
                    field.name().to_uppercase()
                )?;
            }
            for check in checks(&field, &rules) {
                writeln!(body, "{check}.map_err(|v| v.within({:?}))?;", field.name())?;
            }
        }
        let name = message.name();
        writeln!(code, "impl {name} {{ {constants} }}")?;
        writeln!(
            code,
            "impl Check for {name} {{ fn check(&mut self) -> Checked {{ {body} Ok(()) }} }}"
        )?;
    }
    Ok(code)
}

/// The expressions that check one field.
fn checks(field: &FieldDescriptor, rules: &Rules) -> Vec<String> {
    // A field may be named as a keyword is, such as `type`.
    let place = format!("self.r#{}", field.name());
    let value = match (field.kind(), rules.text, &rules.constant) {
        _ if rules.form == Form::Hidden => None,
        _ if rules.form == Form::Time => Some("|v| time(*v)".to_owned()),
        (Kind::Message(_), ..) => Some("Check::check".to_owned()),
        (Kind::Enum(kind), ..) => Some(format!("|v| named::<{}>(*v)", kind.name())),
        (_, Some((kind, most)), _) => Some(format!("|v| {kind}(v, {most})")),
        (_, _, Some(constant)) => Some(format!("|v| constant(v, {constant:?})")),
        _ => rules
            .min
            .map(|min| format!("|v| range(*v, {min}, {})", rules.max.unwrap_or((1 << 53) - 1))),
    };
    let shape = match field.is_list() {
        true => "each",
        false if field.supports_presence() => "if_present",
        false => "always",
    };
    let checks = [
        rules.required.then(|| format!("required(&{place})")),
        rules.items.map(|most| format!("at_most({place}.len(), {most})")),
        value.map(|check| format!("{shape}(&mut {place}, {check})")),
        rules.unique.then(|| format!("unique(&{place})")),
    ];
    checks.into_iter().flatten().collect()
}
