//! Identifiers. A generated one is 128 random bits behind a prefix.

use std::fmt;

/// A Scope's id, as a type of its own, so that a call cannot confuse it with the other ids and names that go with it.
///
/// It borrows from a request or a row, whose generated messages can only hold strings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScopeId<'a>(&'a str);

impl<'a> ScopeId<'a> {
    pub fn new(id: &'a str) -> Self {
        Self(id)
    }

    pub fn as_str(self) -> &'a str {
        self.0
    }
}

impl fmt::Display for ScopeId<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0)
    }
}

impl From<ScopeId<'_>> for String {
    fn from(id: ScopeId<'_>) -> Self {
        id.0.into()
    }
}

/// The prefix and 26 characters of lower-case Crockford Base32.
pub fn base32(prefix: &str) -> String {
    const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    let bits: u128 = rand::random();
    let digits = (0..26)
        .rev()
        .map(|place| ALPHABET[(bits >> (5 * place)) as usize % 32] as char);
    prefix.chars().chain(digits).collect()
}

/// The prefix and 32 hexadecimal digits.
pub fn hex(prefix: &str) -> String {
    format!("{prefix}{:032x}", rand::random::<u128>())
}

pub fn uuid() -> String {
    let digits = hex("");
    format!(
        "{}-{}-4{}-8{}-{}",
        &digits[..8],
        &digits[8..12],
        &digits[13..16],
        &digits[17..20],
        &digits[20..]
    )
}

/// Tells one write from another that a restore has given the same number.
pub fn nonce() -> i64 {
    rand::random()
}

pub fn request() -> String {
    format!("{:016x}", rand::random::<u64>())
}
