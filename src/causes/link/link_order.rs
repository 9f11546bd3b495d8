//! `link-order`: an archive holds the definition, but was passed before the reference appeared.

use super::edits::{all_inputs, last_referrer, surround};
use super::untaken::Untaken;
use crate::causes::Faults;
use crate::causes::faults::{Gap, claim, gap_finding, referrers, symbol_count, who_needs};
use crate::model::{
    Addition, Archive, Cause, Edit, Finding, Fix, Key, Visibility, file_name, list, shell_word,
};
use crate::resolve::link::plan::Step;
use crate::resolve::link::{Body, Input, Link};
use foldhash::HashSet;

pub fn find<'s, 'a>(
    link: &'s Link<'a>,
    untaken: &Untaken<'a>,
    faults: &mut Faults<'s, 'a>,
) -> Vec<Finding> {
    if link.plan.linker.is_msvc() {
        return Vec::new();
    }

    let groups = claim(&mut faults.gaps, |gap| {
        let member = untaken.get(gap.name())?;
        let is_visible = member.visibility != Visibility::Hidden
            || !gap.binary().is_linked()
            || gap.binary().id() == link.output.id();
        is_visible.then_some(member.input)
    });
    groups
        .into_iter()
        .map(|(input, gaps)| describe(link, &link.inputs.list[input], &gaps))
        .collect()
}

/// Whether the archive's own members use something from one of the referring archives.
fn is_cycle(link: &Link, archive: &Archive, gaps: &[Gap]) -> bool {
    let members = || archive.members.iter().flat_map(|member| &member.module);
    let users: HashSet<_> = gaps
        .iter()
        .filter(|gap| gap.binary().member.is_some())
        .map(|gap| &gap.binary().path)
        .collect();
    let used: HashSet<_> =
        members().flat_map(|module| &module.imports).map(|symbol| symbol.name).collect();
    let theirs = link.resolution.binaries().filter(|binary| users.contains(&binary.path));
    theirs.flat_map(|binary| binary.definitions.all()).any(|symbol| {
        !symbol.is_weak()
            && used.contains(symbol.name)
            && !members().any(|module| module.definitions.has(Key::new(symbol.name)))
    })
}

fn describe(link: &Link, input: &Input, gaps: &[Gap]) -> Finding {
    let (name, users) = (file_name(&input.path), list(&referrers(gaps)));
    let is_cycle = matches!(&input.body, Body::Archive(archive) if is_cycle(link, archive, gaps));
    // A library that only another library names is not read until archives are done with, if ever.
    let is_indirect = gaps.iter().all(|gap| {
        let place = link.resolution.index_of(gap.binary());
        gap.binary().id() != link.output.id()
            && place.is_none_or(|at| at != 0 && link.origins[at].is_none())
    });
    let (summary, why) = match (is_indirect, is_cycle) {
        (true, _) => (
            format!("nothing on the link line takes from {name} what {users} needs"),
            format!(
                "Only a file on the line can make the linker take an archive's member, and the line lacks {users}."
            ),
        ),
        (_, true) => (
            format!("{name} and {users} need each other"),
            "An archive is searched once, where it stands, so no order suits both.".to_owned(),
        ),
        _ => (
            format!("{name} comes too early on the link line"),
            format!(
                "An archive is searched once, where it stands, for what is undefined by then. It stands before {users}."
            ),
        ),
    };
    let mut finding = gap_finding(Cause::LinkOrder, gaps, summary)
        .library(&name)
        .lead(format!("{} {} from {name}", who_needs(gaps), symbol_count(gaps)))
        .why(why);
    // `-lm` may be a script, which names archives that the user never heard of.
    let asked = link.plan.items.iter().find_map(|item| match &item.step {
        Step::Library(name) if item.words.is_some() && item.words == input.words => {
            Some(format!("-l{name}"))
        }
        _ => None,
    });
    let word = asked.filter(|_| input.library.is_none()).unwrap_or_else(|| input.word());
    let shown = shell_word(&word).into_owned();
    let group = all_inputs(link).filter(|_| !is_indirect).map(|words| {
        Fix::edit(
            "put the inputs between -Wl,--start-group and -Wl,--end-group",
            surround(&words, &["--start-group"], &["--end-group"]),
        )
    });
    let again = Addition::Input(word);
    let again = last_referrer(link, gaps)
        .map_or(Edit::Append(again.clone()), |words| Edit::InsertAfter(words, again));
    let reorder = (!is_indirect).then(|| match &input.words {
        Some(words) if !is_cycle => Fix::edit(
            format!("move {shown} after {users}"),
            vec![Edit::Remove(words.clone()), again],
        ),
        _ => Fix::edit(format!("name {shown} again after {users}"), vec![again]),
    });
    let whole = input.words.as_ref().filter(|_| is_indirect).map(|words| {
        let text = format!("-Wl,--whole-archive {shown} -Wl,--no-whole-archive");
        Fix::edit(text, surround(words, &["--whole-archive"], &["--no-whole-archive"]))
    });
    finding.fixes.extend(
        if is_cycle { [group, reorder, whole] } else { [reorder, group, whole] }
            .into_iter()
            .flatten(),
    );
    finding
}
