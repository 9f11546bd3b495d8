//! The tokens in a search path, such as `$ORIGIN`.

use crate::catalog::folder_of;
use std::path::{Path, PathBuf};

/// `text` with `$TOKEN` and `${TOKEN}` replaced.
pub fn replace_token(text: &str, token: &str, value: &str) -> String {
    let plain = format!("${token}");
    let text = text.replace(&format!("${{{token}}}"), &format!("{plain}\0"));
    let mut parts = text.split(&plain);
    let mut replaced = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        // `$ORIGINAL` is another word.
        let goes_on = part.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
        replaced += if goes_on { &plain } else { value };
        replaced += part.strip_prefix('\0').unwrap_or(part);
    }
    replaced
}

/// One entry of a search path that belongs to the file at `owner`.
pub fn expand_origin(entry: &str, owner: &Path) -> PathBuf {
    replace_token(entry, "ORIGIN", &folder_of(owner).to_string_lossy()).into()
}
