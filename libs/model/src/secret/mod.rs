//! Recognizing well-known kinds of credential, so that none is stored and then handed to every later reader.
//!
//! Only shapes are recognized. A bare password looks like any other word, and passes.

mod shapes;

use std::{borrow::Cow, ops::Range};

use powercontext_proto::{Checked, Text, Texts, Violation};
use serde_json::Value;
use shapes::{LABELS, PREFIXES, Shape};

use crate::{Code, Result, request};

const MASK: &str = "[masked]";

/// What a password is called in an example.
const STAND_INS: &[&str] = &["changeme", "pass", "passwd", "password", "pw", "pwd", "secret", "token"];

struct Found {
    kind: &'static str,
    range: Range<usize>,
}

/// Refuses a request that holds a credential, unless its caller has allowed that. The error never quotes the value.
pub fn refuse(request: &mut dyn Texts) -> Result<()> {
    if request::allows_secrets() {
        return Ok(());
    }
    let checked = request.visit_texts(&mut |kind, text| match kind {
        // An escape, such as that of a line break, would hide where a word begins.
        Text::Json if text.contains('\\') => match serde_json::from_str(text) {
            Ok(value) => check_json(&value),
            Err(_) => check(text),
        },
        _ => check(text),
    });
    checked.map_err(|violation| Code::SecretDetected.at(&violation.field, &violation.rule))
}

/// Hides each credential in a text that nobody can be asked to rewrite, such as a commit's subject.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    let mut from = 0;
    while let Some(Found { range, .. }) = find(&masked, from) {
        from = range.start + MASK.len();
        masked.to_mut().replace_range(range, MASK);
    }
    masked
}

fn check(text: &str) -> Checked {
    let Some(Found { kind, .. }) = find(text, 0) else {
        return Ok(());
    };
    let rule = format!(
        "holds what looks like {kind}, so nothing was stored. Say where the credential is kept instead. If it is not \
         one, pass --allow-secret, or the header X-PowerContext-Allow-Secret: true."
    );
    Err(Violation::new("", rule))
}

fn check_json(value: &Value) -> Checked {
    match value {
        Value::String(text) => check(text),
        Value::Array(items) => items.iter().try_for_each(check_json),
        Value::Object(members) => members.iter().try_for_each(|(name, member)| match member {
            // A name may be the label that gives its value away.
            Value::String(text) => check(&format!("{name}: {text}")),
            _ => check(name).and_then(|()| check_json(member)),
        }),
        _ => Ok(()),
    }
}

/// The first credential that begins at or after byte `from`.
fn find(text: &str, from: usize) -> Option<Found> {
    let bytes = text.as_bytes();
    (from..bytes.len()).find_map(|at| {
        let begins_word = bytes[at].is_ascii_alphanumeric() && (at == 0 || !bytes[at - 1].is_ascii_alphanumeric());
        let found = match bytes[at] {
            b':' => url_password(&text[at..]),
            b'-' => private_key(&text[at..]),
            _ if begins_word => token(&text[at..]),
            _ => None,
        }?;
        Some(Found {
            range: at + found.range.start..at + found.range.end,
            ..found
        })
    })
}

fn token(text: &str) -> Option<Found> {
    prefixed(text)
        .or_else(|| labelled(text))
        .or_else(|| web_token(text))
        .or_else(|| bot_token(text))
}

fn prefixed(text: &str) -> Option<Found> {
    PREFIXES.iter().find_map(|shape| {
        let prefix = shape.starts.iter().find(|prefix| text.starts_with(**prefix))?;
        Some(Found {
            kind: shape.kind,
            range: 0..prefix.len() + body_length(shape, &text[prefix.len()..])?,
        })
    })
}

/// A value that has no prefix of its own, after its usual name: `aws_secret_access_key = "…"`.
fn labelled(text: &str) -> Option<Found> {
    let is_next = |label: &str| text.get(..label.len()).is_some_and(|it| it.eq_ignore_ascii_case(label));
    LABELS.iter().find_map(|shape| {
        let after_label = &text[shape.starts.iter().find(|label| is_next(label))?.len()..];
        let value = after_label.trim_start_matches([' ', '\t', '=', ':', '"', '\'']);
        if value.len() == after_label.len() {
            return None;
        }
        let start = text.len() - value.len();
        Some(Found {
            kind: shape.kind,
            range: start..start + body_length(shape, value)?,
        })
    })
}

/// How many bytes of `text` are the random part of a token of this shape.
fn body_length(shape: &Shape, text: &str) -> Option<usize> {
    let body = run_of(text, shape.punctuation).trim_end_matches('.');
    (body.len() >= shape.shortest && looks_random(body)).then_some(body.len())
}

/// The letters, digits and `punctuation` with which a text begins.
fn run_of<'a>(text: &'a str, punctuation: &str) -> &'a str {
    // No token is longer. The limit keeps the cost in proportion to the text, however many prefixes that repeats.
    const LONGEST: usize = 4096;
    let belongs = |byte: &u8| byte.is_ascii_alphanumeric() || punctuation.as_bytes().contains(byte);
    &text[..text.bytes().take(LONGEST).take_while(belongs).count()]
}

/// Tells a token from words joined by hyphens, and from a placeholder such as `XXXXXXXX`.
fn looks_random(body: &str) -> bool {
    let is_random_run = |run: &str| {
        run.len() >= 10 && run.bytes().any(|byte| !byte.is_ascii_lowercase()) && run.bytes().any(|byte| byte != b'0')
    };
    let lower = body.to_ascii_lowercase();
    body.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random_run)
        && !["example", "placeholder", "xxxxxx"]
            .iter()
            .any(|word| lower.contains(word))
}

/// A signed JWT: two JSON objects and a signature, each in Base64.
fn web_token(text: &str) -> Option<Found> {
    if !text.starts_with("eyJ") {
        return None;
    }
    let token = run_of(text, "-_.").trim_end_matches('.');
    let [_, claims, signature] = token.split('.').collect::<Vec<_>>()[..] else {
        return None;
    };
    (claims.starts_with("eyJ") && signature.len() >= 20 && looks_random(signature)).then_some(Found {
        kind: "a JSON Web Token",
        range: 0..token.len(),
    })
}

/// A bot's number, a colon, and its key.
fn bot_token(text: &str) -> Option<Found> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let key = run_of(text[digits..].strip_prefix(":AA")?, "-_");
    ((8..=12).contains(&digits) && key.len() >= 32 && looks_random(key)).then_some(Found {
        kind: "a Telegram bot token",
        range: 0..digits + ":AA".len() + key.len(),
    })
}

/// The password of `://user:password@host`.
fn url_password(text: &str) -> Option<Found> {
    let authority = text.strip_prefix("://")?;
    let authority = authority
        .split(|c: char| c.is_whitespace() || "/?#\",".contains(c))
        .next()?;
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    let is_stand_in = password == user
        || password.starts_with(['$', '<', '{', '['])
        || password.starts_with("%s")
        || password.chars().all(|c| c.is_ascii_uppercase() || "_-*.…x".contains(c))
        || STAND_INS.iter().any(|word| password.eq_ignore_ascii_case(word));
    let start = "://".len() + user.len() + 1;
    (!is_stand_in).then_some(Found {
        kind: "a password in a URL",
        range: start..start + password.len(),
    })
}

/// A PEM block with a key in it. Its first line alone is how people speak of one.
fn private_key(text: &str) -> Option<Found> {
    let (title, rest) = text.strip_prefix("-----BEGIN ")?.split_once("-----")?;
    let content = rest.split("-----").next()?;
    let mut lines = content.split(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c));
    let end = text.len() - rest.len() + content.len();
    (title.contains("PRIVATE KEY") && lines.any(|line| line.len() >= 32)).then_some(Found {
        kind: "a private key",
        range: 0..end,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const RANDOM: &str = "q7Zk3Qm8Vt1Xr6Lp0Wn4Hs9Jd2Bc7Fg5Ty8UaE";

    #[test]
    fn masking_keeps_the_rest_and_leaves_nothing_to_refuse() {
        let text = format!("用 ghp_{RANDOM}, then mysql://app:{RANDOM}@db/shop and Bearer {RANDOM}.");
        let masked = mask(&text);
        assert_eq!(
            masked,
            "用 [masked], then mysql://app:[masked]@db/shop and Bearer [masked]."
        );
        assert_eq!(check(&masked), Ok(()));
    }

    #[test]
    fn every_shape_is_found_at_the_start_of_a_word_alone() {
        for shape in PREFIXES {
            for prefix in shape.starts {
                let token = format!("{prefix}{}", &RANDOM.repeat(3)[..shape.shortest]);
                assert_eq!(mask(&format!("KEY={token};")), "KEY=[masked];", "{prefix}");
                assert_eq!(check(&token[..prefix.len() + 9]), Ok(()), "{prefix}");
            }
        }
        assert_eq!(check(&format!("task-{RANDOM}")), Ok(()));
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]

        #[test]
        fn masked_text_is_never_refused(text in "(ghp_|sk-|://|:|@|eyJ|\\.|Bearer |缓| |[a-zA-Z0-9]{20}){0,12}") {
            proptest::prop_assert_eq!(check(&mask(&text)), Ok(()));
        }
    }
}
