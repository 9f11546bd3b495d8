//! Versions of the C and C++ runtimes, and the names that betray them.

use super::is_listed;
use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

/// Names that headers or compilers refer to unasked, or that are often used, with the version
/// that first had them.
const INTRODUCED: &[(&str, &str)] = &[
    ("GLIBC_2.7", "__isoc99_*"),
    ("GLIBC_2.15", "__fdelt_chk"),
    ("GLIBC_2.16", "aligned_alloc getauxval timespec_get __poll_chk __ppoll_chk"),
    ("GLIBC_2.17", "secure_getenv"),
    ("GLIBC_2.18", "__cxa_thread_atexit_impl"),
    ("GLIBC_2.25", "getrandom getentropy explicit_bzero __explicit_bzero_chk"),
    ("GLIBC_2.26", "reallocarray preadv2 pwritev2 preadv64v2 pwritev64v2 strtof128 strfromf128"),
    ("GLIBC_2.27", "memfd_create copy_file_range mlock2"),
    ("GLIBC_2.28", "fcntl64 statx renameat2 thrd_create mtx_init cnd_init call_once"),
    ("GLIBC_2.29", "getcpu posix_spawn_file_actions_addchdir_np"),
    ("GLIBC_2.30", "gettid tgkill getdents64 sem_clockwait pthread_cond_clockwait"),
    ("GLIBC_2.30", "pthread_mutex_clocklock pthread_rwlock_clock*"),
    ("GLIBC_2.32", "__libc_single_threaded strerrorname_np sigabbrev_np"),
    ("GLIBC_2.33", "mallinfo2"),
    ("GLIBC_2.34", "close_range closefrom _Fork"),
    ("GLIBC_2.35", "_dl_find_object epoll_pwait2"),
    ("GLIBC_2.36", "arc4random arc4random_buf arc4random_uniform"),
    ("GLIBC_2.38", "__isoc23_* __strlcpy_chk __strlcat_chk"),
    ("GLIBCXX_3.4.20", "_ZSt24__throw_out_of_range_fmtPKcz"),
    ("GLIBCXX_3.4.21", "_ZNSt7__cxx1112basic_stringI* _ZNKSt7__cxx1112basic_stringI*"),
    ("GLIBCXX_3.4.22", "_ZNSt6thread15_M_start_threadESt10unique_ptr* _ZNSt6thread6_StateD2Ev"),
    ("GLIBCXX_3.4.26", "_ZNSt10filesystem* _ZNKSt10filesystem* _ZNSt19_Sp_make_shared_tag5_S_eq*"),
    ("GLIBCXX_3.4.29", "_ZSt28__throw_bad_array_new_lengthv"),
    ("GLIBCXX_3.4.30", "_ZSt21__glibcxx_assert_failPKciS0_S0_"),
    ("GLIBCXX_3.4.32", "_ZSt21ios_base_library_initv"),
    ("CXXABI_1.3.8", "__cxa_throw_bad_array_new_length"),
    ("CXXABI_1.3.9", "_ZdlPvm _ZdaPvm _ZdlPvj _ZdaPvj"),
    ("CXXABI_1.3.11", "__cxa_init_primary_exception _ZnwmSt11align_val_t _ZdlPvSt11align_val_t"),
    ("CXXABI_1.3.13", "_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv"),
    ("CXXABI_1.3.13", "_ZNSt15__exception_ptr13exception_ptr9_M_addrefEv"),
    ("CXXABI_1.3.15", "__cxa_call_terminate"),
];

/// Versions of glibc that mark a feature of the loader, with the release that brought it.
const FEATURES: &[(&str, &str)] = &[
    ("GLIBC_ABI_DT_RELR", "GLIBC_2.36"),
    ("GLIBC_ABI_DT_X86_64_PLT", "GLIBC_2.42"),
    ("GLIBC_ABI_GNU_TLS", "GLIBC_2.42"),
    ("GLIBC_ABI_GNU2_TLS", "GLIBC_2.42"),
];

/// A symbol version that has a place in a series: `GLIBC_2.28`, `GLIBCXX_3.4.25`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RuntimeVersion {
    pub family: String,
    pub numbers: Vec<u32>,
}

impl RuntimeVersion {
    /// The release that a version need stands for, if it is one of a series.
    pub fn of_need(version: &[u8]) -> Option<Self> {
        let version = std::str::from_utf8(version).ok()?;
        FEATURES.iter().find(|row| row.0 == version).map_or(version, |row| row.1).parse().ok()
    }

    /// The oldest runtime that has `name`, for the well-known names.
    pub fn introducing(name: &[u8]) -> Option<Self> {
        INTRODUCED.iter().find(|(_, names)| is_listed(names, name))?.0.parse().ok()
    }

    /// Whether this is later in the same series. `7.0.0` is not later than `7.0`.
    pub fn exceeds(&self, other: &Self) -> bool {
        let part = |version: &Self, at| version.numbers.get(at).copied().unwrap_or(0);
        let mut order = (0..self.numbers.len()).map(|at| part(self, at).cmp(&part(other, at)));
        self.family == other.family && order.find(|order| order.is_ne()) == Some(Ordering::Greater)
    }
}

impl FromStr for RuntimeVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.trim().rsplit_once('_').filter(|(family, _)| !family.is_empty());
        let version = parts.and_then(|(family, numbers)| {
            let numbers = numbers.split('.').map(|n| n.parse().ok()).collect::<Option<_>>()?;
            Some(Self { family: family.to_ascii_uppercase(), numbers })
        });
        version.ok_or_else(|| format!("'{text}' is not a version such as GLIBC_2.28"))
    }
}

impl fmt::Display for RuntimeVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers: Vec<_> = self.numbers.iter().map(u32::to_string).collect();
        write!(f, "{}_{}", self.family, numbers.join("."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;
    use std::process::Command;

    #[test]
    fn versions_compare_by_number_within_a_family() {
        let exceeds = |a: &str, b: &str| {
            RuntimeVersion::of_need(a.as_bytes()).unwrap().exceeds(&b.parse().unwrap())
        };
        assert!(exceeds("GLIBC_2.28", "glibc_2.5") && exceeds("GLIBCXX_3.4.1", "GLIBCXX_3.4"));
        assert!(exceeds("GLIBC_ABI_DT_RELR", "GLIBC_2.35"));
        assert!(!exceeds("GLIBC_2.28", "GLIBC_2.28") && !exceeds("GCC_7.0.0", "GCC_7.0"));
        assert!(!exceeds("GLIBCXX_3.4", "GLIBC_2.17"));
    }

    /// No name may be dated later than this system's own runtime dates it.
    #[test]
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn the_table_agrees_with_the_installed_runtimes() {
        let script = "for l in libc.so.6 libstdc++.so.6; do nm -D $(g++ -print-file-name=$l); done";
        let listing = Command::new("sh").args(["-c", script]).output().unwrap().stdout;
        let listing = String::from_utf8(listing).unwrap();
        let mut checked = BTreeMap::new();
        for word in listing.split_whitespace() {
            let Some((name, version)) = word.split_once('@') else { continue };
            let real = RuntimeVersion::of_need(version.trim_start_matches('@').as_bytes());
            if let Some((real, ours)) = real.zip(RuntimeVersion::introducing(name.as_bytes())) {
                assert!(!ours.exceeds(&real), "{name} is in {real}, not {ours}");
                checked.insert(name, ours);
            }
        }
        assert!(checked.contains_key("__isoc99_sscanf"));
    }
}
