//! What a path says by its spelling alone.

use std::path::Path;

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// The last part of a path that may have been written on any system.
pub fn last_part(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// `dir/libx.a(member.o)` as the archive and the member.
pub fn split_member(label: &str) -> (&str, Option<&str>) {
    let split = label.strip_suffix(')').and_then(|open| open.rsplit_once('('));
    split.map_or((label, None), |(file, member)| (file, Some(member)))
}

/// A path or `archive(member)` without its folders.
pub fn label_name(label: &str) -> String {
    match split_member(label) {
        (file, Some(member)) => format!("{}({})", last_part(file), last_part(member)),
        (file, None) => last_part(file).to_owned(),
    }
}

/// Whether the extension is one of these, in either case.
pub fn ends_in(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|end| own.eq_ignore_ascii_case(end)))
}

pub fn is_object(path: &Path) -> bool {
    ends_in(path, &["o", "obj"])
}
