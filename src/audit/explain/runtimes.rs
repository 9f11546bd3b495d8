//! The names of the language runtimes, which a log alone is enough to recognise.

use super::wanted::Wanted;
use crate::resolve::windows::vocabulary::MATHEMATICS;

const PREFIXES: &[(&str, &str)] = &[
    ("__cxa_", "-lstdc++"),
    ("__gxx_personality", "-lstdc++"),
    ("__dynamic_cast", "-lstdc++"),
    ("pthread_", "-lpthread"),
    ("dlopen", "-ldl"),
    ("dlsym", "-ldl"),
    ("dlclose", "-ldl"),
    ("dlerror", "-ldl"),
    ("shm_open", "-lrt"),
    ("shm_unlink", "-lrt"),
];

/// The flag that links the runtime which defines this name.
pub fn flag(wanted: &Wanted) -> Option<&'static str> {
    let name = wanted.identifier();
    let Some(parts) = &wanted.parts else {
        let is_maths =
            |f: &str| name.strip_prefix(f).is_some_and(|end| ["", "f", "l"].contains(&end));
        let by_prefix = PREFIXES.iter().find(|(prefix, _)| name.starts_with(prefix));
        return by_prefix
            .map(|row| row.1)
            .or(MATHEMATICS.split(' ').any(is_maths).then_some("-lm"));
    };
    let root = parts.path[0].name.as_str();
    let is_standard = matches!(root, "std" | "__cxxabiv1" | "__gnu_cxx")
        || root.starts_with("operator new")
        || root.starts_with("operator delete");
    is_standard.then(|| if wanted.demangled.contains("std::__1::") { "-lc++" } else { "-lstdc++" })
}

/// For a library that cannot be used without a set-up call, part of that call's name.
pub fn set_up_call(name: &str) -> Option<&'static str> {
    let calls = [
        ("nccl", "CommInit"),
        ("cublas", "Create"),
        ("cudnn", "Create"),
        ("cusparse", "Create"),
        ("cusolver", "Create"),
        ("curand", "Create"),
        ("nvrtc", "Create"),
        ("cufft", "Plan"),
        ("MPI_", "Init"),
    ];
    calls.into_iter().find(|(prefix, _)| name.starts_with(prefix)).map(|(_, call)| call)
}
