//! Adding to a JSON file, and taking the addition out again, with every other byte left as it was.
//!
//! An empty list or object may be the user's own, or one that was made for an addition. The layout tells them apart:
//! an addition to an empty one touches its opening bracket, and one that is made here has white space there.

use std::ops::Range;

use jsonc_parser::{CollectOptions, ParseOptions, ast, common::Ranged, parse_to_ast};
use serde::Serialize;
use serde_json::{Value, json, ser::PrettyFormatter};

/// What is wrong with a file, as the rest of a sentence that begins with its name.
pub type Problem = String;

const UNEXPECTED_SHAPE: &str = "does not have the shape that the host documents";

#[derive(Clone, Copy, PartialEq)]
pub enum Comments {
    Allowed,
    Refused,
}

/// A path to a value is its members' names, and its positions in lists written as numbers.
pub struct Document {
    text: String,
    comments: Comments,
    value: Value,
}

/// Where a list or an object lies in the text.
struct Container {
    range: Range<usize>,
    members: Vec<Member>,
}

struct Member {
    name: String,
    /// With its name, if it is in an object.
    whole: Range<usize>,
    value: Range<usize>,
}

impl Document {
    /// A blank text is an empty object.
    pub fn parse(text: &str, comments: Comments) -> Result<Self, Problem> {
        let mut document = Self {
            text: text.into(),
            comments,
            value: json!({}),
        };
        if let Some(tree) = document.tree()? {
            document.value = tree.into();
        }
        if !document.value.is_object() {
            return Err(UNEXPECTED_SHAPE.into());
        }
        Ok(document)
    }

    /// The text, which is empty if nothing is left of a file that was made here.
    pub fn into_text(self) -> String {
        self.text
    }

    pub fn get(&self, path: &[&str]) -> Option<&Value> {
        self.value
            .pointer(&path.iter().flat_map(|step| ["/", step]).collect::<String>())
    }

    /// Adds a member that is missing, and any objects on the way to it.
    pub fn insert(&mut self, path: &[&str], value: Value) -> Result<(), Problem> {
        let (name, parent) = path.split_last().expect("the top is never inserted");
        match self.get(parent) {
            Some(Value::Object(_)) => self.append(parent, Some(name), &value),
            Some(_) => Err(UNEXPECTED_SHAPE.into()),
            None => self.insert(parent, json!({*name: value})),
        }
    }

    /// Adds to the end of a list, which is made if it is missing.
    pub fn push(&mut self, path: &[&str], value: Value) -> Result<(), Problem> {
        match self.get(path) {
            Some(Value::Array(_)) => self.append(path, None, &value),
            Some(_) => Err(UNEXPECTED_SHAPE.into()),
            None => self.insert(path, json!([value])),
        }
    }

    pub fn replace(&mut self, path: &[&str], value: &Value) -> Result<(), Problem> {
        let (container, index) = self.locate(path)?;
        self.splice(container.members[index].value.clone(), &value.to_string())
    }

    /// Removes a member, and the lists and objects that were made for it.
    pub fn remove(&mut self, path: &[&str]) -> Result<(), Problem> {
        let (Container { range, members }, index) = self.locate(path)?;
        let own = members[index].whole.clone();
        if let Some(previous) = members[..index].last() {
            let gap = self.comments_in(previous.whole.end..own.start);
            return self.splice(previous.whole.end..own.end, &gap);
        }
        if let Some(next) = members.get(1) {
            let gap = self.comments_in(own.end..next.whole.start);
            return self.splice(own.start..next.whole.start, &gap);
        }
        let before = &self.text[range.start + 1..own.start];
        let after = &self.text[own.end..range.end - 1];
        let was_made_for_it = !before.is_empty() && before.trim().is_empty() && after.trim().is_empty();
        match &path[..path.len() - 1] {
            [] if was_made_for_it && self.text.trim().len() == range.len() => self.splice(0..self.text.len(), ""),
            parent @ [_, ..] if was_made_for_it => self.remove(parent),
            _ => self.splice(own, ""),
        }
    }

    /// What must stay of the gap between two members when one of them goes.
    fn comments_in(&self, gap: Range<usize>) -> String {
        let rest = self.text[gap].replacen(',', "", 1);
        if rest.trim().is_empty() { String::new() } else { rest }
    }

    fn append(&mut self, path: &[&str], name: Option<&str>, value: &Value) -> Result<(), Problem> {
        let label = name.map_or(String::new(), |name| format!("{}: ", json!(name)));
        if self.text.trim().is_empty() {
            let member = self.indented(value, "  ");
            return self.splice(0..self.text.len(), &format!("{{\n  {label}{member}\n}}\n"));
        }
        let Container { range, members } = self.container(path)?;
        let Some(last) = members.last() else {
            let member = self.indented(value, self.indentation(range.start));
            return self.splice(range.start + 1..range.start + 1, &format!("{label}{member}"));
        };
        let indentation = self.indentation(last.whole.start);
        let addition = if self.text[range.start..last.whole.start].contains('\n') {
            let member = self.indented(value, indentation);
            format!(",{}{indentation}{label}{member}", self.line_ending())
        } else {
            let pretty = self.indented(value, "");
            format!(
                ", {label}{}",
                pretty.lines().map(str::trim).collect::<Vec<_>>().join(" ")
            )
        };
        self.splice(last.whole.end..last.whole.end, &addition)
    }

    /// A value over several lines, in the file's own indentation.
    fn indented(&self, value: &Value, margin: &str) -> String {
        let mut margins = self.text.lines().map(leading_space);
        let step = margins.find(|margin| !margin.is_empty()).unwrap_or("  ");
        let mut bytes = Vec::new();
        let formatter = PrettyFormatter::with_indent(step.as_bytes());
        value
            .serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter))
            .expect("a JSON value can be written");
        String::from_utf8_lossy(&bytes).replace('\n', &format!("{}{margin}", self.line_ending()))
    }

    /// That of the line which holds this offset.
    fn indentation(&self, offset: usize) -> &str {
        let line_start = self.text[..offset].rfind('\n').map_or(0, |end| end + 1);
        leading_space(&self.text[line_start..])
    }

    fn line_ending(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    fn splice(&mut self, range: Range<usize>, new: &str) -> Result<(), Problem> {
        self.text.replace_range(range, new);
        *self = Self::parse(&self.text, self.comments)?;
        Ok(())
    }

    /// The container of a member, and the member's place in it.
    fn locate(&self, path: &[&str]) -> Result<(Container, usize), Problem> {
        let (name, parent) = path.split_last().expect("the top is in no container");
        let container = self.container(parent)?;
        let index = container.members.iter().rposition(|member| member.name == *name);
        Ok((container, index.ok_or(UNEXPECTED_SHAPE)?))
    }

    fn container(&self, path: &[&str]) -> Result<Container, Problem> {
        let mut node = self.tree()?.ok_or(UNEXPECTED_SHAPE)?;
        for step in path {
            // Of two members with one name, the hosts take the last.
            let child = children(node).into_iter().rfind(|(member, _)| member.name == *step);
            node = child.ok_or(UNEXPECTED_SHAPE)?.1;
        }
        Ok(Container {
            range: node.start()..node.end(),
            members: children(node).into_iter().map(|(member, _)| member).collect(),
        })
    }

    fn tree(&self) -> Result<Option<ast::Value<'_>>, Problem> {
        // The parser's defaults are far more lenient than the hosts are.
        let options = ParseOptions {
            allow_comments: self.comments == Comments::Allowed,
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        match parse_to_ast(&self.text, &CollectOptions::default(), &options) {
            Ok(parsed) if parsed.value.is_none() && !self.text.trim().is_empty() => Err(UNEXPECTED_SHAPE.into()),
            Ok(parsed) => Ok(parsed.value),
            Err(error) => Err(format!("is not valid JSON: {error}")),
        }
    }
}

fn children(node: ast::Value<'_>) -> Vec<(Member, ast::Value<'_>)> {
    let named: Vec<_> = match node {
        ast::Value::Object(object) => {
            let properties = object.properties.into_iter();
            properties
                .map(|it| (it.name.as_str().to_owned(), it.name.start(), it.value))
                .collect()
        }
        ast::Value::Array(array) => {
            let elements = array.elements.into_iter().enumerate();
            elements
                .map(|(index, it)| (index.to_string(), it.start(), it))
                .collect()
        }
        _ => Vec::new(),
    };
    let mut children = Vec::new();
    for (name, start, node) in named {
        let (whole, value) = (start..node.end(), node.start()..node.end());
        children.push((Member { name, whole, value }, node));
    }
    children
}

fn leading_space(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_added_comes_out_without_a_trace() {
        for original in [
            "",
            "{}",
            "{\n}\n",
            r#"{"a":1}"#,
            r#"{ "hooks": {} }"#,
            r#"{"hooks": {"Stop": [ ]}}"#,
            r#"{"hooks": {"Stop": [{"own": true}], "Other": []}}"#,
            "{\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t1\r\n\t\t]\r\n\t}\r\n}\r\n",
            "// Why\n{\n  // The model, and no other\n  \"a\": 1 // é, really\n}\n",
            "{\n  // Nothing yet\n}\n",
        ] {
            let mut document = Document::parse(original, Comments::Allowed).unwrap();
            document.insert(&["servers", "ours"], json!({"args": ["mcp"]})).unwrap();
            document.push(&["hooks", "Stop"], json!({"hooks": ["ours"]})).unwrap();
            let last = (document.get(&["hooks", "Stop"]).unwrap().as_array().unwrap().len() - 1).to_string();
            assert_eq!(document.get(&["hooks", "Stop", &last, "hooks", "0"]).unwrap(), "ours");
            document.remove(&["servers", "ours"]).unwrap();
            document.remove(&["hooks", "Stop", &last]).unwrap();
            assert_eq!(document.into_text(), original);
        }
    }

    #[test]
    fn a_comment_beside_a_removed_member_stays() {
        let text = "{\n  \"a\": 1, // Why a\n  \"ours\": 2,\n  \"b\": 3\n}";
        let mut document = Document::parse(text, Comments::Allowed).unwrap();
        document.remove(&["ours"]).unwrap();
        assert_eq!(document.value, json!({"a": 1, "b": 3}));
        assert!(document.into_text().contains("// Why a"));
    }
}
