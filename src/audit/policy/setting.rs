//! The values of the gate's files, and errors that point at the line.

use super::files::FileGlob;
use crate::audit::gpu::Card;
use crate::knowledge::RuntimeVersion;
use crate::model::{Cause, Reason, Result, nearest};
use crate::names::Pattern;
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::marker::PhantomData;
use std::path::Path;

/// A config or baseline file as text, whatever byte-order mark it has.
pub fn read_text(path: &Path, most_mib: u64) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take((most_mib << 20) + 1).read_to_end(&mut bytes))
        .map_err(|error| Reason::from(error).at(path))?;
    if bytes.len() as u64 > most_mib << 20 {
        return Err(Reason::Limit(format!("it is larger than {most_mib} MiB")).at(path));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(Reason::Usage("is not UTF-8 text; save it as UTF-8".into()).at(path)),
    }
}

/// A value that is written as a string.
pub trait Setting: Sized {
    fn parse(text: &str) -> Result<Self, String>;
}

impl Setting for String {
    fn parse(text: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Err("the path is empty".into());
        }
        if text.contains(char::is_control) {
            return Err("the path holds an escape such as \\t or \\b; write / for \\".into());
        }
        Ok(text.to_owned())
    }
}

impl Setting for Pattern {
    fn parse(text: &str) -> Result<Self, String> {
        Self::new(text).map_err(|error| error.to_string())
    }
}

macro_rules! by_from_str {
    ($($setting:ty),*) => {$(
        impl Setting for $setting {
            fn parse(text: &str) -> Result<Self, String> {
                text.parse()
            }
        }
    )*};
}
by_from_str!(FileGlob, Card, RuntimeVersion);

impl Setting for Cause {
    fn parse(text: &str) -> Result<Self, String> {
        Self::from_id(text).ok_or_else(|| match nearest(text, Self::ALL.iter().map(|c| c.id())) {
            Some(id) => format!("unknown cause `{text}`; did you mean `{id}`?"),
            None => format!("unknown cause `{text}`; `symaudit causes` lists them"),
        })
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Parsed<T>(pub T);

/// A list, or one value in place of a list of one.
pub struct Many<T>(pub Vec<T>);

impl<T> Default for Many<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

// A value is parsed inside its visitor, so that an error has the value's own line.
struct Visit<T>(PhantomData<T>);

impl<T: Setting> Visitor<'_> for Visit<Parsed<T>> {
    type Value = Parsed<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string in quotes")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        T::parse(text).map(Parsed).map_err(E::custom)
    }
}

impl<'de, T: Setting> Visitor<'de> for Visit<Many<T>> {
    type Value = Many<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string in quotes, or a list of them")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        T::parse(text).map(|one| Many(vec![one])).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut values = Vec::new();
        while let Some(Parsed(value)) = list.next_element()? {
            values.push(value);
        }
        Ok(Many(values))
    }
}

impl<'de, T: Setting> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Visit::<Self>(PhantomData))
    }
}

impl<'de, T: Setting> Deserialize<'de> for Many<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Visit::<Self>(PhantomData))
    }
}
