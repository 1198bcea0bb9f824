//! A query's text and arguments, and the few spellings in which the databases differ.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

/// Builds a [`Statement`]. Each `?` takes one argument: a value, or a [`list`], [`keys`], [`table`] or [`rows`].
///
/// Write `INSERT IGNORE` and a closing `FOR UPDATE` as OceanBase does.
#[macro_export]
macro_rules! sql {
    ($text:expr $(, $argument:expr)* $(,)?) => {
        $crate::db::Statement { text: $text, arguments: vec![$($crate::db::Argument::from($argument)),*] }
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
    /// For a function that needs characters. No column holds any.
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
    Argument::List(items.iter().map(Value::from).chain([Value::from(&b"\xff"[..])]).collect())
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
    Argument::Batch(Batch { shape, width: N, values: items.into_iter().flatten().collect() })
}

/// One round trip.
#[derive(Default)]
pub(super) struct Part<'a> {
    pub text: String,
    pub values: Vec<Cow<'a, Value<'a>>>,
}

impl Statement<'_> {
    pub(super) fn parts(&self, sqlite: bool) -> Vec<Part<'_>> {
        let batch = self.arguments.iter().find_map(|argument| match argument {
            Argument::Batch(batch) => Some(batch),
            _ => None,
        });
        match batch {
            Some(batch) => batch.chunks().map(|chunk| self.part(chunk, sqlite)).collect(),
            None => vec![self.part(&[], sqlite)],
        }
    }

    fn part<'a>(&'a self, chunk: &'a [Value], sqlite: bool) -> Part<'a> {
        let template = match sqlite {
            // A SQLite transaction holds the whole database already.
            true => self.text.trim_end_matches(" FOR UPDATE").replace("INSERT IGNORE", "INSERT OR IGNORE"),
            false => self.text.to_owned(),
        };
        let mut pieces = template.split('?');
        let mut part = Part { text: pieces.next().unwrap_or_default().to_owned(), values: Vec::new() };
        debug_assert_eq!(pieces.clone().count(), self.arguments.len(), "{}", self.text);
        for (argument, piece) in self.arguments.iter().zip(pieces) {
            match argument {
                Argument::One(value) => part.push("?", 1, [value]),
                Argument::List(values) => part.push("?", values.len(), values),
                Argument::Batch(Batch { shape: Shape::Table, width, .. }) => part.push_json(chunk, *width, sqlite),
                Argument::Batch(Batch { shape: Shape::Rows, width, .. }) => {
                    part.push(&format!("({})", vec!["?"; *width].join(",")), chunk.len() / width, chunk);
                }
                Argument::Batch(Batch { shape: Shape::Keys, .. }) => {
                    let count = padded(chunk.len());
                    part.push("?", count, chunk.iter().chain(std::iter::repeat(&chunk[0])).take(count));
                }
            }
            part.text += piece;
        }
        part
    }
}

impl<'a> Part<'a> {
    fn push(&mut self, placeholder: &str, count: usize, values: impl IntoIterator<Item = &'a Value<'a>>) {
        self.text += &vec![placeholder; count].join(",");
        self.values.extend(values.into_iter().map(Cow::Borrowed));
    }

    /// A table is one JSON parameter, with bytes in hexadecimal, so that its statement is the same for any number of
    /// rows. A long `VALUES` takes OceanBase up to a second to plan, and there it can hold no BLOB.
    fn push_json(&mut self, chunk: &[Value], width: usize, sqlite: bool) {
        let column = |(n, value): (usize, &Value)| {
            let cell = if sqlite { format!("value ->> {n}") } else { format!("c{n}") };
            match value {
                Value::Int(_) => (cell, format!("c{n} BIGINT PATH '$[{n}]'")),
                _ => (format!("UNHEX({cell})"), format!("c{n} VARCHAR(4096) PATH '$[{n}]'")),
            }
        };
        let (selected, columns): (Vec<_>, Vec<_>) = chunk[..width].iter().enumerate().map(column).unzip();
        self.text += &match sqlite {
            // The limit keeps SQLite from moving these expressions into the join, to be worked out for each row of it.
            true => format!("SELECT {} FROM jsonb_each(?) LIMIT -1", selected.join(",")),
            false => {
                format!("SELECT {} FROM JSON_TABLE(?, '$[*]' COLUMNS({})) j", selected.join(","), columns.join(","))
            }
        };
        let rows: Vec<_> = chunk.chunks(width).collect();
        self.values.push(Cow::Owned(Value::Text(serde_json::to_string(&rows).expect("numbers and strings are JSON"))));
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

/// Rounds up by at most a quarter, so that batches of nearly one size share a prepared statement.
fn padded(count: usize) -> usize {
    count.next_multiple_of((count.next_power_of_two() / 8).max(1))
}

impl<'a> Batch<'a> {
    /// SQLite takes 32,766 parameters, and OceanBase a packet of 16 MiB.
    fn chunks(&self) -> impl Iterator<Item = &[Value<'a>]> {
        let most_rows = if self.shape == Shape::Rows { 128 } else { 25_600 };
        let mut rest = &self.values[..];
        std::iter::from_fn(move || {
            let mut bytes = 0;
            let fits = |row: &&[Value]| {
                let fits = bytes < 4 << 20;
                bytes += row.iter().map(Value::size).sum::<usize>();
                fits
            };
            let count = rest.chunks(self.width).take(most_rows).take_while(fits).count();
            rest.split_off(..count * self.width).filter(|chunk| !chunk.is_empty())
        })
    }
}

impl Value<'_> {
    pub(super) fn to_static(&self) -> Value<'static> {
        match self {
            Self::Int(number) => Value::Int(*number),
            Self::Bytes(bytes) => bytes.to_vec().into(),
            Self::Text(text) => Value::Text(text.clone()),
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
    String => |text| Self::Bytes(text.into_bytes().into());
    &'a [u8] => |bytes| Self::Bytes(bytes.into());
    Vec<u8> => |bytes| Self::Bytes(bytes.into());
}
