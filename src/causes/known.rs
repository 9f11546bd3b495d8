//! What is common knowledge about names: whose they are, and since when.

use crate::model::{RuntimeVersion, is_listed};

/// A library that puts a prefix on its names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Library {
    pub name: &'static str,
    pub flag: &'static str,
}

/// Prefixes, the library and how to link it. A final `^` stands for a capital letter, and the first
/// match counts.
#[rustfmt::skip]
const LIBRARIES: &[(&str, &str, &str)] = &[
    ("nccl^", "NCCL", "-lnccl"),
    ("cublasLt", "cuBLASLt", "-lcublasLt"),
    ("cublas^", "cuBLAS", "-lcublas"),
    ("cudnn^", "cuDNN", "-lcudnn"),
    ("cufft^", "cuFFT", "-lcufft"),
    ("curand^", "cuRAND", "-lcurand"),
    ("cusolver^", "cuSOLVER", "-lcusolver"),
    ("cusparseLt", "cuSPARSELt", "-lcusparseLt"),
    ("cusparse^", "cuSPARSE", "-lcusparse"),
    ("cupti^", "CUPTI", "-lcupti"),
    ("nvrtc^", "NVRTC", "-lnvrtc"),
    ("nvml^", "NVML", "-lnvidia-ml"),
    ("cuda^ __cuda^", "the CUDA runtime", "-lcudart"),
    ("cu^", "the CUDA driver", "-lcuda"),
    ("hip^ __hip^", "the HIP runtime", "-lamdhip64"),
    ("omp_ GOMP_", "the OpenMP runtime", "-fopenmp"),
    ("__kmpc_", "LLVM's OpenMP runtime", "clang -fopenmp or -lomp"),
    ("MPI_ ompi_", "MPI", "mpicc or -lmpi"),
    ("cblas_", "BLAS", "-lopenblas or -lcblas"),
    ("LAPACKE_", "LAPACKE", "-llapacke"),
    ("fftwf_", "FFTW", "-lfftw3f"),
    ("fftw_", "FFTW", "-lfftw3"),
    ("_gfortran_", "the Fortran runtime", "-lgfortran"),
    ("__atomic_", "libatomic", "-latomic"),
    ("__asan_", "AddressSanitizer", "-fsanitize=address"),
    ("__hwasan_", "HWAddressSanitizer", "-fsanitize=hwaddress"),
    ("__msan_", "MemorySanitizer", "-fsanitize=memory"),
    ("__tsan_", "ThreadSanitizer", "-fsanitize=thread"),
    ("__ubsan_", "UndefinedBehaviorSanitizer", "-fsanitize=undefined"),
    ("__gcov_", "gcov", "--coverage"),
    ("SSL_", "OpenSSL", "-lssl"),
    ("EVP_ BIO_ CRYPTO_ OPENSSL_", "OpenSSL", "-lcrypto"),
    ("inflate deflate", "zlib", "-lz"),
    ("ZSTD_", "Zstandard", "-lzstd"),
    ("LZ4_", "LZ4", "-llz4"),
    ("curl_", "libcurl", "-lcurl"),
    ("sqlite3_", "SQLite", "-lsqlite3"),
    ("png_", "libpng", "-lpng"),
    ("jpeg_", "libjpeg", "-ljpeg"),
    ("SDL_", "SDL", "-lSDL2 or -lSDL3"),
    ("glfw^", "GLFW", "-lglfw"),
    ("vk^", "Vulkan", "-lvulkan"),
    ("gl^", "OpenGL", "-lGL"),
];

/// Names that only newer runtimes define: the names, the runtime, and a name that all its releases
/// have.
#[rustfmt::skip]
const RECENT: &[(&str, &str, &str)] = &[
    ("__cudaPushCallConfiguration __cudaPopCallConfiguration", "the CUDA 9.2 runtime", "__cudaRegisterFatBinary"),
    ("__cudaRegisterFatBinaryEnd", "the CUDA 10.1 runtime", "__cudaRegisterFatBinary"),
    ("__cudaGetKernel __cudaLaunchKernel", "a later CUDA runtime", "__cudaRegisterFatBinary"),
    ("__CxxFrameHandler4 __GSHandlerCheck_EH4", "Visual Studio 2019's runtime", "__CxxFrameHandler3"),
    ("__std_* _Thrd_sleep_for _Cnd_timedwait_for*", "a later Visual Studio's runtime", "__CxxFrameHandler3"),
];

impl Library {
    /// Whether it is only ever linked statically, so that each file has a copy for its own use.
    pub fn is_private(self) -> bool {
        self.name == "gcov"
    }

    /// Whether the library that `flag` links is known not to define `name`. All that are known
    /// have a C interface, and NVIDIA's drivers export a single prefix.
    pub fn rules_out(flag: &str, name: &[u8]) -> bool {
        match flag {
            "-lcuda" => !name.starts_with(b"cu"),
            "-lnvidia-ml" => !name.starts_with(b"nvml"),
            _ => name.starts_with(b"_Z") && LIBRARIES.iter().any(|row| row.2 == flag),
        }
    }

    pub fn is_sanitizer(self) -> bool {
        self.flag.starts_with("-fsanitize=")
    }

    /// The library that a C name belongs to, by its prefix.
    pub fn of(name: &[u8]) -> Option<Self> {
        let fits = |prefix: &str| {
            let rest = name.strip_prefix(prefix.trim_end_matches('^').as_bytes());
            rest.is_some_and(|rest| {
                !prefix.ends_with('^') || rest.first().is_some_and(u8::is_ascii_uppercase)
            })
        };
        let &(_, name, flag) = LIBRARIES.iter().find(|row| row.0.split(' ').any(fits))?;
        Some(Self { name, flag })
    }
}

/// The first release of a runtime to define a name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Introduced {
    /// `glibc 2.38`
    pub release: String,
    pub version: Option<RuntimeVersion>,
    /// Shows that some release of the runtime is there.
    pub mark: &'static str,
}

pub fn introduced_in(name: &[u8]) -> Option<Introduced> {
    if let Some(version) = RuntimeVersion::introducing(name) {
        let (release, mark) = match version.to_string().strip_prefix("GLIBC_") {
            Some(number) => (format!("glibc {number}"), "gnu_get_libc_version"),
            None => (format!("libstdc++ with {version}"), "_ZSt17__throw_bad_allocv"),
        };
        return Some(Introduced { release, version: Some(version), mark });
    }

    let &(_, release, mark) = RECENT.iter().find(|row| is_listed(row.0, name))?;
    Some(Introduced { release: release.to_owned(), version: None, mark })
}
