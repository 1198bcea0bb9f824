//! A query's text and arguments, and the few spellings in which the databases differ.

use std::borrow::Cow;

use powercontext_model::ScopeId;
use serde::{Serialize, Serializer};

use crate::location::Dialect;

/// Builds a [`Statement`]. Each `?` takes one argument: a value, or a [`list`], [`keys`], [`table`] or [`rows`].
///
/// Write `INSERT IGNORE` and a closing `FOR UPDATE` as OceanBase does.
#[macro_export]
macro_rules! sql {
    ($text:expr $(, $argument:expr)* $(,)?) => {
        $crate::Statement { text: $text, arguments: vec![$($crate::Argument::from($argument)),*] }
    };
}

pub struct Statement<'a> {
    pub text: &'static str,
    pub arguments: Vec<Argument<'a>>,
}

#[derive(Clone)]
pub enum Value<'a> {
    Int(i64),
    Bytes(Cow<'a, [u8]>),
    /// For a function or a full-text column, which need characters.
    Text(String),
}

pub enum Argument<'a> {
    One(Value<'a>),
    List(Vec<Value<'a>>),
    /// A statement has at most one. It runs once for each part that fits the databases' limits, and not at all for none.
    Batch(Batch<'a>),
}

pub struct Batch<'a> {
    shape: Shape,
    width: usize,
    values: Vec<Value<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Keys,
    Table,
    Rows,
}

/// A few strings for `IN (?)`.
pub fn list(items: &[String]) -> Argument<'_> {
    // OceanBase refuses an empty list. No stored text is this byte, which is not UTF-8.
    Argument::List(
        items
            .iter()
            .map(Value::from)
            .chain([Value::from(&b"\xff"[..])])
            .collect(),
    )
}

/// Any number of distinct keys for `IN (?)`.
pub fn keys<'a>(items: impl IntoIterator<Item = impl Into<Value<'a>>>) -> Argument<'a> {
    batch(Shape::Keys, items.into_iter().map(|item| [item.into()]))
}

/// Any number of rows for `WITH wanted (a, b) AS (?)`.
pub fn table<'a, const N: usize>(items: impl IntoIterator<Item = [Value<'a>; N]>) -> Argument<'a> {
    batch(Shape::Table, items)
}

/// Any number of rows for `INSERT … VALUES ?`.
pub fn rows<'a, const N: usize>(items: impl IntoIterator<Item = [Value<'a>; N]>) -> Argument<'a> {
    batch(Shape::Rows, items)
}

fn batch<'a, const N: usize>(shape: Shape, items: impl IntoIterator<Item = [Value<'a>; N]>) -> Argument<'a> {
    Argument::Batch(Batch {
        shape,
        width: N,
        values: items.into_iter().flatten().collect(),
    })
}

/// One round trip.
#[derive(Default)]
pub(crate) struct Part<'a> {
    pub text: String,
    pub values: Vec<Cow<'a, Value<'a>>>,
}

impl Statement<'_> {
    pub(crate) fn parts(&self, dialect: Dialect) -> Vec<Part<'_>> {
        let batch = self.arguments.iter().find_map(|argument| match argument {
            Argument::Batch(batch) => Some(batch),
            _ => None,
        });
        match batch {
            Some(batch) => batch
                .chunks()
                .into_iter()
                .map(|chunk| self.part(chunk, dialect))
                .collect(),
            None => vec![self.part(&[], dialect)],
        }
    }

    /// The statement for one chunk of its batch.
    fn part<'a>(&'a self, chunk: &'a [Value], dialect: Dialect) -> Part<'a> {
        let template = match dialect {
            // A SQLite transaction holds the whole database already.
            Dialect::Sqlite => self
                .text
                .trim_end_matches(" FOR UPDATE")
                .replace("INSERT IGNORE", "INSERT OR IGNORE"),
            Dialect::OceanBase => self.text.to_owned(),
        };
        let mut pieces = template.split('?');
        let mut part = Part {
            text: pieces.next().into_iter().collect(),
            values: Vec::new(),
        };
        debug_assert_eq!(pieces.clone().count(), self.arguments.len(), "{}", self.text);
        for (argument, piece) in self.arguments.iter().zip(pieces) {
            match argument {
                Argument::One(value) => part.push("?", 1, [value]),
                Argument::List(values) => part.push_keys(values),
                Argument::Batch(batch) => match batch.shape {
                    Shape::Keys => part.push_keys(chunk),
                    Shape::Table => part.push_json(chunk, batch.width, dialect),
                    Shape::Rows => {
                        let row = format!("({})", vec!["?"; batch.width].join(","));
                        part.push(&row, chunk.len() / batch.width, chunk);
                    }
                },
            }
            part.text += piece;
        }
        part
    }
}

impl<'a> Part<'a> {
    /// Both statements as one, which borrows nothing. Only SQLite takes several at once.
    pub fn followed_by<'any>(self, next: Part<'_>) -> Part<'any> {
        let owned = |value: Cow<Value>| Cow::Owned(value.into_owned().into_owned());
        let mut values: Vec<_> = self.values.into_iter().map(owned).collect();
        values.extend(next.values.into_iter().map(owned));
        Part {
            text: format!("{}{};", self.text, next.text),
            values,
        }
    }

    fn push(&mut self, placeholder: &str, count: usize, values: impl IntoIterator<Item = &'a Value<'a>>) {
        self.text += &vec![placeholder; count].join(",");
        self.values.extend(values.into_iter().map(Cow::Borrowed));
    }

    /// Repeats the first key up to a power of two, so that lists of any length share a few prepared statements.
    fn push_keys(&mut self, keys: &'a [Value<'a>]) {
        let count = keys.len().next_power_of_two();
        self.push("?", count, keys.iter().chain(std::iter::repeat(&keys[0])).take(count));
    }

    /// A table is one JSON parameter, with bytes in hexadecimal, so that its statement is the same for any number of
    /// rows. A long `VALUES` takes OceanBase up to a second to plan, and there it can hold no BLOB.
    fn push_json(&mut self, chunk: &[Value], width: usize, dialect: Dialect) {
        let column = |(n, value): (usize, &Value)| {
            let cell = match dialect {
                Dialect::Sqlite => format!("value ->> {n}"),
                Dialect::OceanBase => format!("c{n}"),
            };
            match value {
                Value::Int(_) => (cell, format!("c{n} BIGINT PATH '$[{n}]'")),
                _ => (format!("UNHEX({cell})"), format!("c{n} VARCHAR(4096) PATH '$[{n}]'")),
            }
        };
        let (selected, columns): (Vec<_>, Vec<_>) = chunk[..width].iter().enumerate().map(column).unzip();
        self.text += &match dialect {
            // The limit keeps SQLite from moving these expressions into the join, to be worked out for each row of it.
            Dialect::Sqlite => format!("SELECT {} FROM jsonb_each(?) LIMIT -1", selected.join(",")),
            Dialect::OceanBase => {
                format!(
                    "SELECT {} FROM JSON_TABLE(?, '$[*]' COLUMNS({})) j",
                    selected.join(","),
                    columns.join(",")
                )
            }
        };
        let rows: Vec<_> = chunk.chunks(width).collect();
        self.values.push(Cow::Owned(Value::Text(
            serde_json::to_string(&rows).expect("numbers and strings are JSON"),
        )));
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Int(number) => serializer.serialize_i64(*number),
            Self::Bytes(bytes) => serializer.serialize_str(&hexadecimal(bytes)),
            Self::Text(text) => serializer.serialize_str(&hexadecimal(text.as_bytes())),
        }
    }
}

/// Several times faster than `hex::encode`, which goes character by character.
fn hexadecimal(bytes: &[u8]) -> String {
    let mut digits = vec![0; 2 * bytes.len()];
    hex::encode_to_slice(bytes, &mut digits).expect("the length is right");
    String::from_utf8(digits).expect("digits are ASCII")
}

/// SQLite takes 32,766 parameters, and OceanBase a packet of 16 MiB.
const MOST_KEYS: usize = 16_384;
const MOST_INSERTED_ROWS: usize = 128;
const MOST_BYTES: usize = 4 << 20;

impl<'a> Batch<'a> {
    fn chunks(&self) -> Vec<&[Value<'a>]> {
        let mut chunks = Vec::new();
        let mut rest = &self.values[..];
        while !rest.is_empty() {
            let (chunk, later) = rest.split_at(self.rows_that_fit(rest) * self.width);
            chunks.push(chunk);
            rest = later;
        }
        chunks
    }

    /// At least one.
    fn rows_that_fit(&self, values: &[Value]) -> usize {
        let most = if self.shape == Shape::Rows {
            MOST_INSERTED_ROWS
        } else {
            MOST_KEYS
        };
        let (mut count, mut bytes) = (0_usize, 0);
        for row in values.chunks(self.width).take(most) {
            if bytes >= MOST_BYTES {
                break;
            }
            bytes += row.iter().map(Value::size).sum::<usize>();
            count += 1;
        }
        match self.shape {
            // Inserted rows cannot be padded, so they go in powers of two, which need only a few prepared statements.
            Shape::Rows => 1 << count.ilog2(),
            Shape::Keys | Shape::Table => count,
        }
    }
}

impl Value<'_> {
    fn into_owned(self) -> Value<'static> {
        match self {
            Self::Int(number) => Value::Int(number),
            Self::Bytes(bytes) => Value::Bytes(bytes.into_owned().into()),
            Self::Text(text) => Value::Text(text),
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Int(_) => 8,
            Self::Bytes(bytes) => bytes.len(),
            Self::Text(text) => text.len(),
        }
    }
}

impl<'a> From<Value<'a>> for Argument<'a> {
    fn from(value: Value<'a>) -> Self {
        Self::One(value)
    }
}

macro_rules! values {
    ($($type:ty => |$value:ident| $convert:expr;)*) => {$(
        impl<'a> From<$type> for Value<'a> {
            fn from($value: $type) -> Self {
                $convert
            }
        }

        impl<'a> From<$type> for Argument<'a> {
            fn from(value: $type) -> Self {
                Self::One(value.into())
            }
        }
    )*};
}

values! {
    i64 => |number| Self::Int(number);
    i32 => |number| Self::Int(number.into());
    bool => |flag| Self::Int(flag.into());
    &'a str => |text| Self::Bytes(text.as_bytes().into());
    &'a String => |text| Self::Bytes(text.as_bytes().into());
    ScopeId<'a> => |id| id.as_str().into();
    String => |text| Self::Bytes(text.into_bytes().into());
    &'a [u8] => |bytes| Self::Bytes(bytes.into());
    Vec<u8> => |bytes| Self::Bytes(bytes.into());
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn batches_of_every_size_share_a_few_texts_and_lose_no_row() {
        let mut texts = HashSet::new();
        for count in 0..600_i64 {
            let insert = sql!(
                "INSERT INTO t (a, b) VALUES ?",
                rows((0..count).map(|n| [n.into(), n.into()]))
            );
            let parts = insert.parts(Dialect::OceanBase);
            assert_eq!(
                parts.iter().map(|part| part.values.len() as i64).sum::<i64>(),
                2 * count
            );
            texts.extend(parts.into_iter().map(|part| part.text));
            let select = sql!("SELECT a FROM t WHERE a IN (?)", keys(0..count));
            texts.extend(select.parts(Dialect::OceanBase).into_iter().map(|part| part.text));
        }
        assert_eq!(texts.len(), 8 + 11);
    }
}
