use super::*;
use crate::model::Edit;
use itertools::Itertools;

fn written(line: &str) -> Option<(Command, Plan)> {
    as_written(&line.split(' ').map(str::to_owned).collect_vec())
}

#[test]
fn logged_commands_are_read_from_their_words_alone() {
    for (line, linker, inputs) in [
        ("g++ m.cc -framework Metal @gone.rsp -Wl,--new,-lz -o a.bin -l", Linker::Bfd, "m.cc -lz"),
        ("PATH=/x hipcc -fuse-ld=lld m.o -Wl,@gone.rsp libx.a", Linker::Lld, "m.o libx.a"),
        ("nvcc -lz m.cu -arch sm_80 -o a.bin -Xlinker", Linker::Bfd, "m.cu -lz"),
        ("/no/ld.gold --just-symbols=x.o m.o -R y -lz", Linker::Gold, "m.o -lz"),
        ("link.exe /NEW m.obj /WRAP:f z.lib @gone.rsp", Linker::Link, "m.obj z.lib"),
        ("cl /clr m.cpp /Fea.exe /link z.lib", Linker::Link, "m.cpp z.lib"),
    ] {
        let (_, plan) = written(line).unwrap();
        let mut found = plan.items.iter().filter_map(|item| match &item.step {
            Step::File(file) => Some(file.clone()),
            Step::Library(name) => Some(format!("-l{name}")),
            _ => None,
        });
        assert_eq!((plan.linker, found.join(" ").as_str()), (linker, inputs), "{line}");
    }
    assert!(written("ar rcs libx.a x.o").is_none());
}

#[test]
fn a_logged_option_moves_with_its_value() {
    let (command, plan) = written("icc -l zork m.o @more.rsp").unwrap();
    let moved = command.edited(&[Edit::MoveToEnd(plan.items[0].words.clone().unwrap())]);
    assert_eq!(moved.spelled().join(" "), "icc m.o @more.rsp -l zork");
    assert_eq!(plan.driver.as_deref(), Some("icc"));
}

#[test]
#[cfg(unix)]
fn only_a_user_may_choose_where_the_compiler_is_found() {
    let path = std::env::var("PATH").unwrap();
    let words = [&format!("PATH={path}"), "LD_RUN_PATH=/x", "gcc", "m.o"].map(str::to_owned).into();
    let command = Command::of(Invocation { words, ..Invocation::default() }).unwrap();
    let users = plan(&command, &Drivers::new(Trust::User), None).unwrap();
    assert_eq!(users.environment.text("LD_RUN_PATH"), "/x");
    let logged = plan(&command, &Drivers::new(Trust::Log), None).unwrap_err();
    assert!(logged.to_string().contains("gcc: is not installed"), "{logged}");
}
