//! Writing a report in RFC 8785's form, for its two digests.
//!
//! serde_jcs takes 13 times as long as serde_json, and a report can be 10 MiB. This writer gives the same bytes for our
//! messages, which have ASCII keys and no floats. Every other digest uses serde_jcs.

use std::{cell::RefCell, io, ops::Range};

use powercontext_model::{Error, Result, digest};
use serde::Serialize;
use serde_json::ser::Formatter;
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// A model as JSON, and its digest.
pub struct Canonical {
    /// The message with sorted keys, and its text as the user wrote it.
    pub json: Vec<u8>,
    pub digest: String,
}

impl Canonical {
    pub fn of(message: &impl Serialize, expected_bytes: usize) -> Result<Self> {
        let (json, already_composed) = sorted(message, Text::AsWritten, expected_bytes)?;
        let digest = if already_composed {
            digest::of_canonical(&json)
        } else {
            digest::of_canonical(&sorted(message, Text::Composed, json.len())?.0)
        };
        Ok(Self { json, digest })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Text {
    AsWritten,
    Composed,
}

/// The JSON with sorted keys, and whether all of its text was composed to begin with.
fn sorted(message: &impl Serialize, text: Text, expected_bytes: usize) -> Result<(Vec<u8>, bool)> {
    let output = RefCell::new(Vec::with_capacity(expected_bytes));
    let mut already_composed = true;
    let formatter = Sorter {
        output: &output,
        text,
        already_composed: &mut already_composed,
        objects: Vec::new(),
        members: Vec::new(),
        scratch: Vec::new(),
    };
    message
        .serialize(&mut serde_json::Serializer::with_formatter(Shared(&output), formatter))
        .map_err(Error::internal)?;
    Ok((output.into_inner(), already_composed))
}

/// The output, which the serializer appends to and the formatter reorders.
struct Shared<'a>(&'a RefCell<Vec<u8>>);

impl io::Write for Shared<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes)?;
        Ok(bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.borrow_mut().extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Lets serde_json write each object as it comes, then puts its members in order. Its escapes are RFC 8785's already.
struct Sorter<'a> {
    output: &'a RefCell<Vec<u8>>,
    text: Text,
    already_composed: &'a mut bool,
    /// For each open object, where its members begin in `members`.
    objects: Vec<usize>,
    members: Vec<Range<usize>>,
    scratch: Vec<u8>,
}

impl Formatter for Sorter<'_> {
    // A fragment ends at an escaped character, and those combine with nothing, so NFC may go fragment by fragment.
    #[inline]
    fn write_string_fragment<W: ?Sized + io::Write>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        if !fragment.is_ascii() && !is_nfc(fragment) {
            *self.already_composed = false;
            if self.text == Text::Composed {
                return writer.write_all(fragment.nfc().collect::<String>().as_bytes());
            }
        }
        writer.write_all(fragment.as_bytes())
    }

    fn write_raw_fragment<W: ?Sized + io::Write>(&mut self, _: &mut W, _: &str) -> io::Result<()> {
        Err(io::Error::other("free-form JSON needs the reference digest"))
    }

    fn begin_object<W: ?Sized + io::Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.objects.push(self.members.len());
        writer.write_all(b"{")
    }

    #[inline]
    fn begin_object_key<W: ?Sized + io::Write>(&mut self, _: &mut W, _: bool) -> io::Result<()> {
        let start = self.output.borrow().len();
        self.members.push(start..start);
        Ok(())
    }

    #[inline]
    fn end_object_value<W: ?Sized + io::Write>(&mut self, writer: &mut W) -> io::Result<()> {
        writer.write_all(b",")?;
        self.members.last_mut().expect("a value follows its key").end = self.output.borrow().len();
        Ok(())
    }

    fn end_object<W: ?Sized + io::Write>(&mut self, _: &mut W) -> io::Result<()> {
        let first = self.objects.pop().expect("an object ends after it begins");
        let mut output = self.output.borrow_mut();
        if let Some(start) = self.members.get(first).map(|member| member.start) {
            // A key's closing quote sorts below every character of a field name, so whole members sort as their keys do.
            if !self.members[first..].is_sorted_by_key(|member| &output[member.clone()]) {
                self.scratch.clear();
                self.scratch.extend_from_slice(&output[start..]);
                output.truncate(start);
                let text = |member: &Range<usize>| &self.scratch[member.start - start..member.end - start];
                self.members[first..].sort_unstable_by(|a, b| text(a).cmp(text(b)));
                for member in &self.members[first..] {
                    output.extend_from_slice(text(member));
                }
            }
            self.members.truncate(first);
            output.pop();
        }
        output.push(b'}');
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection, prelude::*, test_runner::RngSeed};
    use serde_json::Value;

    use super::*;

    fn message_like() -> impl Strategy<Value = Value> {
        let text = prop_oneof![
            any::<String>(),
            "[a-en\"\\\\\n\t\u{1}\u{7f}\u{301}\u{303}\u{323}\u{338}<é中😀\u{1100}\u{1161}\u{212b}]{0,12}"
        ];
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            (-(1i64 << 53) + 1..1 << 53).prop_map(Value::from),
            text.prop_map(Value::from),
        ];
        leaf.prop_recursive(4, 64, 8, |inner| {
            prop_oneof![
                collection::vec(inner.clone(), 0..6).prop_map(Value::from),
                collection::vec(("[ab_0]{1,4}", inner), 0..8).prop_map(|members| members.into_iter().collect()),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8785), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_fast_way_equals_the_reference(value in message_like()) {
            let canonical = Canonical::of(&value, 0).unwrap();
            prop_assert_eq!(canonical.json, serde_jcs::to_vec(&value).unwrap());
            prop_assert_eq!(canonical.digest, digest::of_json(&value).unwrap());
        }
    }
}
