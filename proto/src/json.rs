//! How fields are written in the public JSON, where that differs from their Rust type.

use std::{fmt, marker::PhantomData, ops::Range};

use jiff::Timestamp;
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, SeqAccess, Visitor},
    ser,
};
use serde_json::value::RawValue;
use serde_with::{DeserializeAs, SerializeAs, de::DeserializeAsWrap};

use crate::{EvidenceCheck, EvidenceChecks};

/// An enum with JSON names. Its `UNSPECIFIED` value has none.
pub trait Named: Copy + Into<i32> + TryFrom<i32> {
    const NAMES: &[&str];

    fn name_of(number: i32) -> Option<&'static str> {
        Self::NAMES.get(usize::try_from(number).ok()?.checked_sub(1)?).copied()
    }

    fn name(self) -> &'static str {
        Self::name_of(self.into()).unwrap_or("unspecified")
    }

    fn from_name(name: &str) -> Option<Self> {
        Self::try_from(Self::NAMES.iter().position(|known| *known == name)? as i32 + 1).ok()
    }
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub struct Name<E>(PhantomData<E>);

impl<E: Named> SerializeAs<i32> for Name<E> {
    fn serialize_as<S: Serializer>(number: &i32, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(E::name_of(*number).ok_or_else(|| ser::Error::custom("an enum field is not set"))?)
    }
}

impl<'de, E: Named> DeserializeAs<'de, i32> for Name<E> {
    fn deserialize_as<D: Deserializer<'de>>(deserializer: D) -> Result<i32, D::Error> {
        let value = E::from_name(&String::deserialize(deserializer)?);
        value
            .map(E::into)
            .ok_or_else(|| de::Error::custom(format!("must be one of {}", E::NAMES.join(", "))))
    }
}

/// The years 1 to 9998 in microseconds. Each such time has an RFC 3339 form in every zone.
pub const TIMES: Range<i64> = -62_135_510_400_000_000..253_370_764_800_000_000;

pub struct Time;

impl SerializeAs<i64> for Time {
    fn serialize_as<S: Serializer>(micros: &i64, serializer: S) -> Result<S::Ok, S::Error> {
        let time = Timestamp::from_microsecond(*micros).map_err(ser::Error::custom)?;
        serializer.collect_str(&format_args!("{time:.6}"))
    }
}

impl<'de> DeserializeAs<'de, i64> for Time {
    fn deserialize_as<D: Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
        let time = String::deserialize(deserializer)?
            .parse()
            .map(Timestamp::as_microsecond);
        time.map_err(|_| de::Error::custom("must be an RFC 3339 time with an offset, such as 2027-01-04T09:00:00Z"))
    }
}

pub struct Raw;

impl SerializeAs<String> for Raw {
    fn serialize_as<S: Serializer>(json: &String, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(json)
            .map_err(ser::Error::custom)?
            .serialize(serializer)
    }
}

impl<'de> DeserializeAs<'de, String> for Raw {
    fn deserialize_as<D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
        Ok(Box::<str>::from(Box::<RawValue>::deserialize(deserializer)?).into())
    }
}

pub struct Checks;

impl SerializeAs<Option<EvidenceChecks>> for Checks {
    fn serialize_as<S: Serializer>(checks: &Option<EvidenceChecks>, serializer: S) -> Result<S::Ok, S::Error> {
        match checks {
            Some(checks) => checks.checks.serialize(serializer),
            None => serializer.serialize_str("not_checked"),
        }
    }
}

impl<'de> DeserializeAs<'de, Option<EvidenceChecks>> for Checks {
    fn deserialize_as<D: Deserializer<'de>>(deserializer: D) -> Result<Option<EvidenceChecks>, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        if value == "not_checked" {
            return Ok(None);
        }
        let checks = Vec::<EvidenceCheck>::deserialize(value).map_err(de::Error::custom)?;
        Ok(Some(EvidenceChecks { checks }))
    }
}

/// A message for which input may give a plain string.
pub struct OrText;

impl<T: Serialize> SerializeAs<T> for OrText {
    fn serialize_as<S: Serializer>(message: &T, serializer: S) -> Result<S::Ok, S::Error> {
        message.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de> + From<String>> DeserializeAs<'de, T> for OrText {
    fn deserialize_as<D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
        deserializer.deserialize_any(TextOrObject(PhantomData))
    }
}

/// An untagged enum would lose the name of the field that is wrong.
struct TextOrObject<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de> + From<String>> Visitor<'de> for TextOrObject<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string or an object")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        Ok(text.to_owned().into())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        T::deserialize(de::value::MapAccessDeserializer::new(map))
    }
}

/// A list that is refused at its first item too many, before the rest takes any memory.
pub struct AtMost<U, const N: usize>(PhantomData<U>);

impl<T, U: SerializeAs<T>, const N: usize> SerializeAs<Vec<T>> for AtMost<U, N> {
    fn serialize_as<S: Serializer>(items: &Vec<T>, serializer: S) -> Result<S::Ok, S::Error> {
        Vec::<U>::serialize_as(items, serializer)
    }
}

impl<'de, T, U: DeserializeAs<'de, T>, const N: usize> DeserializeAs<'de, Vec<T>> for AtMost<U, N> {
    fn deserialize_as<D: Deserializer<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
        deserializer.deserialize_seq(Items::<T, U>(N, PhantomData))
    }
}

struct Items<T, U>(usize, PhantomData<(T, U)>);

impl<'de, T, U: DeserializeAs<'de, T>> Visitor<'de> for Items<T, U> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Vec<T>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = sequence.next_element::<DeserializeAsWrap<T, U>>()? {
            if items.len() == self.0 {
                return Err(de::Error::custom(format!("must have at most {} items", self.0)));
            }
            items.push(item.into_inner());
        }
        Ok(items)
    }
}
